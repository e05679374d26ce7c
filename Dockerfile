FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv --without-pip /opt/standup \
 && pip --python /opt/standup/bin/python install --no-cache-dir --constraint constraints.txt .

FROM python:3.13-slim
COPY --from=build /opt/standup /opt/standup
COPY deploy/entrypoint /usr/local/bin/entrypoint
# A new named volume takes this folder's owner. There is no VOLUME line, which Railway refuses.
RUN install --directory --owner 10001 --group 10001 --mode 700 /var/lib/standup
ENV PATH=/opt/standup/bin:$PATH \
    HOME=/var/lib/standup \
    HOST=0.0.0.0 \
    PORT=8080 \
    STANDUP_DB_PATH=/var/lib/standup/standup.db
USER 10001:10001
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s CMD ["python", "-c", \
  "import http.client, os, sys; board = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT'])); board.request('GET', '/healthz'); sys.exit(board.getresponse().status != 200)"]
ENTRYPOINT ["sh", "/usr/local/bin/entrypoint"]
CMD ["standup", "serve", "--no-open", "--no-login"]
