import { showAccess } from "./access.js";
import { chime } from "./attention.js";
import { setAttribute, setText, toast } from "./dom.js";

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

part("open-settings").onclick = attempt(async () => {
  part("settings").showModal();
  await showAccess();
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
