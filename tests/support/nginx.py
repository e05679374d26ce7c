"""A real nginx, with nothing set but where to pass requests."""

import socket

from tests.support.tools import program

_CONFIG = """\
daemon off;
user root;  # Ignored when another user starts it.
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server {{
        listen 127.0.0.1:{port} {tls};
        location / {{ proxy_pass {upstream}; {directives} }}
    }}
}}
"""
_TLS = "ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem"


def proxy(machine, upstream, scheme="http", directives=""):
    """Starts it, and returns its address as the browser of the tests can reach it."""
    nginx = program("nginx", "/usr/sbin/nginx")
    if scheme == "https":
        machine.run(
            *(program("openssl"), "req", "-x509", "-nodes", "-subj", "/CN=board.test"),
            *("-newkey", "rsa:2048", "-keyout", "key.pem", "-out", "cert.pem"),
        )
    # nginx inherits the socket, so no other process can take its port first.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        port, tls = listener.getsockname()[1], _TLS if scheme == "https" else ""
        text = _CONFIG.format(port=port, tls=tls, upstream=upstream, directives=directives)
        machine.start(
            *(nginx, "-p", machine.home, "-e", "error.log", "-c", machine.write("conf", text)),
            env={"NGINX": f"{listener.fileno()};"},
            pass_fds=[listener.fileno()],
        )
    return f"{scheme}://board.test:{port}"
