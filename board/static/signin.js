// Getting in: an invite's link, the sign-in screen, and keeping every tab under one name.
import { call } from "./api.js";
import { clone, fill, setText, showCommand } from "./dom.js";
import { param, setParams } from "./location.js";

/**
 * @typedef {object} Me Who is signed in, as `GET /auth/me` tells.
 * @property {string} owner
 * @property {boolean} team
 * @property {boolean} admin
 * @property {boolean} old_sign_in
 * @property {string} [program] How the host runs `standup`.
 *
 * @typedef {object} Problem Why a sign-in failed.
 * @property {string} message
 * @property {string} [remedy] The command with which the host makes a new invite.
 *
 * @typedef {Error & { status?: number, answer?: Record<string, string> }} Refusal
 */

const REMOVED = "You were removed from this board.";
const PROBLEMS = new Map([
  ["denied", "You did not allow the sign-in on GitHub."],
  ["state", "That sign-in took too long, or began in another browser. Try again."],
  ["allowlist", "Your GitHub account is not on this board’s allowlist."],
  ["removed", REMOVED],
  ["email", "Your GitHub account has no verified primary email."],
  ["github", "GitHub did not complete the sign-in. Try again in a moment."],
  ["rate", "Too many attempts. Try again in a minute."],
]);

/**
 * Who this tab is signed in as.
 * @type {Me | null}
 */
export let me = null;

// Tabs share one cookie, so when one signs in as someone else, all of them have.
const otherTabs = new BroadcastChannel("signed-in");

/**
 * Redeems any invite in the URL, and sets `me`. Rejects if the board cannot be reached.
 * @returns {Promise<Problem | undefined>}
 */
export async function identify() {
  const problem = await takeInvite();
  try {
    me = await call("GET", "/auth/me");
  } catch (error) {
    const { status, message, answer } = /** @type {Refusal} */ (error);
    if (status !== 401 && status !== 403) throw error;
    me = null;
    if (problem) return problem;
    if (answer?.reason === "removed") return { message: REMOVED };
    return status === 403 ? { message } : undefined;
  }
  otherTabs.postMessage(me?.owner);
  otherTabs.onmessage = follow;
  return problem;
}

/**
 * @param {HTMLElement} container
 * @param {Problem} [problem]
 */
export async function showSignIn(container, problem) {
  me = null;
  otherTabs.onmessage = follow;
  const element = clone("signin");
  const { github, command, anyone, invited } = element.parts;
  setText(element.parts.problem, problem?.message);
  showCommand(command, problem?.remedy ?? "standup invite NAME");
  invited.hidden = !problem?.remedy;
  anyone.hidden = Boolean(problem?.remedy);
  github.href = `/auth/login${location.search}`;
  container.replaceChildren(element);
  const config = await call("GET", "/config").catch(() => ({}));
  github.hidden = !config.github_client_id;
}

/**
 * Shows the sign-in screen once the stream is refused, and says if that was a removal.
 * @param {HTMLElement} container
 */
export async function showSignedOut(container) {
  const refusal = await call("GET", "/auth/me").catch((error) => error);
  // Another tab has signed this browser in anew.
  if (refusal.owner && refusal.owner !== me?.owner) return location.reload();
  const wasRemoved = refusal.answer?.reason === "removed";
  await showSignIn(container, { message: wasRemoved ? REMOVED : "You have been signed out." });
}

/**
 * Reloads if another tab has signed in as someone else.
 * @param {MessageEvent<string>} message
 */
function follow({ data: owner }) {
  if (owner !== me?.owner) location.reload();
}

/**
 * Takes what a link or GitHub left in the URL out of it, and acts on it.
 * @returns {Promise<Problem | undefined>}
 */
async function takeInvite() {
  const code = location.hash.slice(1);
  const fromGitHub = PROBLEMS.get(param("error"));
  setParams({ error: "" });
  if (!code) return fromGitHub ? { message: fromGitHub } : undefined;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    await redeem(code);
  } catch (error) {
    const { message, answer } = /** @type {Refusal} */ (error);
    return { message: `That link did not work: ${message}`, remedy: answer?.remedy };
  }
}

/** @param {string} code */
async function redeem(code) {
  try {
    await call("POST", "/auth/link", { code });
  } catch (error) {
    const { status, answer } = /** @type {Refusal} */ (error);
    if (status !== 409 || !answer) throw error;
    if (await agreesToSwitch(answer.current, answer.owner)) {
      await call("POST", "/auth/link", { code, switch: true });
    }
  }
}

/**
 * @param {string} current
 * @param {string} owner
 * @returns {Promise<boolean>}
 */
function agreesToSwitch(current, owner) {
  const dialog = clone("switch-owner");
  fill(dialog, { current, owner, stay: `Stay as ${current}`, leave: `Switch to ${owner}` });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "switch");
    };
  });
}
