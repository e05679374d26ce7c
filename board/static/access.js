// The part of Settings that says who has access: one's own devices, invites and people.
import { age } from "./ages.js";
import { call } from "./api.js";
import { clone, fill, reconcile, setText, showCommand, toast } from "./dom.js";
import { me as signedIn } from "./signin.js";

/**
 * @typedef {import("./signin.js").Me} Me
 * @typedef {{ id: string, label: string, last_used_at: number }} Device
 * @typedef {{ owner: string, admin: boolean, removed: boolean, machines: Device[], browsers: Device[] }} Person
 * @typedef {HTMLElement & { parts: Record<string, HTMLElement> }} Clone
 */

const HOST = "local";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const guestName = /** @type {HTMLInputElement} */ (byId("guest-name"));

byId("invite").onclick = handler(() => invite(byId("invite")));
byId("invite-guest").onsubmit = handler(async () => {
  await invite(byId("invite-guest"), guestName.value);
  guestName.value = "";
});

/** Fills these sections of Settings afresh. */
export async function showAccess() {
  byId("invitation")?.remove();
  /** @type {Me} */
  const me = await call("GET", "/auth/me");
  byId("people-section").hidden = !me.admin;
  byId("old-sign-in").hidden = !me.old_sign_in;
  byId("ask-the-host").hidden = me.admin || me.old_sign_in || !me.team;
  byId("private-rosters").hidden = me.team;
  await showLists(me);
}

/** @param {Me} me */
async function showLists(me) {
  const { tokens, browsers, current } = await call("GET", "/auth/tokens");
  showDevices(me, byId("tokens"), tokens, current);
  showDevices(me, byId("browsers"), browsers, current);
  if (me.admin) showPeople(me, (await call("GET", "/auth/people")).people);
}

/**
 * @param {Me} me
 * @param {HTMLElement} list
 * @param {Device[]} devices
 * @param {string} current The id of this browser.
 */
function showDevices(me, list, devices, current) {
  /** @type {(element: Clone, device: Device) => void} */
  const draw = (element, device) => {
    const label = nameOf(device);
    const { revoke } = element.parts;
    fill(element, { label, used: device.id === current ? "this browser" : lastUse(device) });
    revoke.hidden = device.id === current;
    revoke.ariaLabel = `Revoke ${label}`;
    revoke.onclick = handler(async () => {
      if (!confirm(`Revoke the access of ${label}? It will have to sign in again.`)) return;
      await call("DELETE", `/auth/tokens/${device.id}`);
      await showLists(me);
    });
  };
  reconcile(list, devices, "token", (/** @type {Device} */ device) => device.id, draw);
}

/**
 * @param {Me} me
 * @param {Person[]} people
 */
function showPeople(me, people) {
  /** @type {(element: Clone, person: Person) => void} */
  const draw = (element, person) => {
    const { owner } = person;
    const { remove } = element.parts;
    fill(element, { owner, role: roleOf(me, person), devices: describeDevices(person) });
    remove.hidden = person.removed || owner === me.owner || owner === HOST;
    remove.ariaLabel = `Remove ${owner}`;
    remove.onclick = handler(async () => {
      const effect = "Their machines, browsers and invites stop working at once. Their rows and claims go, and their items stay.";
      if (!confirm(`Remove ${owner}? ${effect}`)) return;
      await call("POST", "/auth/removals", { owner });
      byId("invitation")?.remove();
      await showLists(me);
    });
  };
  reconcile(byId("people"), people, "person", (/** @type {Person} */ person) => person.owner, draw);
}

/**
 * Makes an invite, and shows it below the control that asked for it.
 * @param {HTMLElement} control
 * @param {string} [owner] By default, oneself.
 */
async function invite(control, owner) {
  // If this invite is refused, the one before must not be taken for it.
  byId("invitation")?.remove();
  const answer = await call("POST", "/auth/invites", { owner });
  const element = clone("invitation-card");
  const { whom, command, link, qr, localOnly } = element.parts;
  const forMe = `For you alone. Whoever uses it signs in as ${answer.owner}, and sees your prompts.`;
  const forGuest = `For ${answer.owner}. Whoever uses it signs in under that name.`;
  setText(whom, answer.owner === signedIn?.owner ? forMe : forGuest);
  showCommand(command, answer.command);
  showCommand(link, answer.link);
  qr.src = answer.qr;
  localOnly.hidden = !answer.local_only;
  byId("invitation")?.remove(); // A double click asks twice.
  control.after(element);
  element.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Me} me
 * @param {Person} person
 */
function roleOf(me, person) {
  if (person.removed) return "removed";
  if (person.owner === me.owner) return "you";
  if (person.owner === HOST) return "host";
  return person.admin ? "admin" : "";
}

/** @param {Person} person */
function describeDevices(person) {
  if (person.removed) return "";
  const devices = [...person.machines, ...person.browsers];
  const lines = devices.map((device) => `${nameOf(device)}, ${lastUse(device)}`);
  return lines.join("\n") || "No machine or browser";
}

/** @param {Device} device */
const nameOf = (device) => device.label || device.id;

/** @param {Device} device */
const lastUse = (device) => `used ${age(device.last_used_at)} ago`;

/**
 * Returns an event handler that runs the action, and shows its failure.
 * @param {() => Promise<void>} action
 */
function handler(action) {
  return (/** @type {Event} */ event) => {
    event.preventDefault();
    action().catch((error) => toast(error.message));
  };
}
