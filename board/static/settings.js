import { age } from "./ages.js";
import { call } from "./api.js";
import { chime } from "./attention.js";
import { fill, reconcile, setAttribute, setText, showCommand, toast } from "./dom.js";

const part = (id) => document.getElementById(id);
const attempt = (action) => () => action().catch((error) => toast(error.message));

function remember(name, value) {
  if (value) localStorage.setItem(name, value);
  else localStorage.removeItem(name);
  showPreferences();
}

function showPreferences() {
  const permission = isSecureContext && globalThis.Notification?.permission;
  setAttribute(document.documentElement, "data-theme", localStorage.theme);
  part("theme").value = localStorage.theme ?? "";
  part("sound").checked = Boolean(localStorage.sound);
  part("desktop").checked = Boolean(localStorage.desktop) && permission === "granted";
  part("desktop").disabled = !permission;
  const blocked = permission === "denied" ? "blocked in this browser" : "";
  setText(part("desktop-note"), permission ? blocked : "needs https or localhost");
}

async function showTokens() {
  const { tokens } = await call("GET", "/auth/tokens");
  reconcile(part("tokens"), tokens, "token", (token) => token.id, (element, token) => {
    const label = token.label || token.id;
    fill(element, { label, used: token.last_used_at ? `used ${age(token.last_used_at)} ago` : "never used" });
    element.parts.revoke.ariaLabel = `Revoke ${label}`;
    element.parts.revoke.onclick = attempt(async () => {
      if (!confirm(`Revoke the token of ${label}? It will have to log in again.`)) return;
      await call("DELETE", `/auth/tokens/${token.id}`);
      await showTokens();
    });
  });
}

part("open-settings").onclick = attempt(async () => {
  part("invitation").hidden = true;
  part("settings").showModal();
  await showTokens();
});

part("invite").onclick = attempt(async () => {
  const codes = await call("POST", "/auth/invites");
  showCommand(part("machine-invite"), `standup login --url ${origin} --code ${codes.machine_code}`);
  showCommand(part("browser-invite"), `${origin}/#${codes.browser_code}`);
  part("invitation").hidden = false;
});

part("theme").onchange = ({ target }) => remember("theme", target.value);
part("sound").onchange = ({ target }) => {
  if (target.checked) chime();
  remember("sound", target.checked);
};
part("desktop").onchange = async ({ target }) =>
  remember("desktop", target.checked && (await Notification.requestPermission()) === "granted");

addEventListener("storage", showPreferences);
showPreferences();
