# "docker compose up" needs no settings, and logs a sign-in link. Settings go in .env, beside
# this file: see docs/self-hosting.md.
services:
  standup:
    build: .
    init: true
    restart: unless-stopped
    # The link then has this host's name in it, and not the container's.
    uts: host
    ports:
      - "${PORT:-8080}:${PORT:-8080}"
    environment:
      PORT: ${PORT:-8080}
      SECRET_KEY:
      STANDUP_PUBLIC_URL:
      STANDUP_TEAM:
      STANDUP_ADMINS:
      STANDUP_TTL_SECONDS:
      STANDUP_PARKED_TTL_SECONDS:
      STANDUP_NOTIFY_URLS:
      STANDUP_NOTIFY_OWNER:
      GITHUB_CLIENT_ID:
      GITHUB_CLIENT_SECRET:
      GITHUB_ALLOWED_USERS:
      GITHUB_URL:
      GITHUB_API_URL:
      OAUTH_REDIRECT_URL:
      COOKIE_SECURE:
    volumes:
      - standup-data:/var/lib/standup
    deploy:
      # One process owns the database.
      replicas: 1

volumes:
  standup-data:
