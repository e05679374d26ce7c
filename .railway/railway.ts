// The board as a Railway project of its own. See docs/deployment.md.
import { defineRailway, preserve, project, service, volume } from "railway/iac";

const DATA_FOLDER = "/var/lib/standup";

// Set these in Railway's dashboard. Applying this file deletes any variable that it does not name.
const OPTIONAL_SETTINGS = [
  "SECRET_KEY",
  "STANDUP_TEAM",
  "STANDUP_ADMINS",
  "STANDUP_TTL_SECONDS",
  "STANDUP_PARKED_TTL_SECONDS",
  "STANDUP_NOTIFY_URLS",
  "STANDUP_NOTIFY_OWNER",
  "GITHUB_CLIENT_ID",
  "GITHUB_CLIENT_SECRET",
  "GITHUB_ALLOWED_USERS",
  "GITHUB_URL",
  "GITHUB_API_URL",
  "OAUTH_REDIRECT_URL",
  "COOKIE_SECURE",
  "PORT",
];

export default defineRailway(() => {
  const data = volume("standup-data");
  const board = service("standup", {
    build: { builder: "DOCKERFILE", dockerfilePath: "Dockerfile" },
    deploy: { requiredMountPath: DATA_FOLDER },
    healthcheck: "/healthz",
    // One process owns the database.
    replicas: 1,
    volumeMounts: { [DATA_FOLDER]: data },
    env: {
      ...Object.fromEntries(OPTIONAL_SETTINGS.map((name) => [name, preserve()])),
      STANDUP_PUBLIC_URL: "https://${{RAILWAY_PUBLIC_DOMAIN}}",
      // The volume belongs to root. The entrypoint takes it over, and then gives up root.
      RAILWAY_RUN_UID: "0",
    },
  });
  return project("standup", { resources: [board, data] });
});
