import { call } from "./api.js";
import { clone, setText, showCommand } from "./dom.js";
import { param, setParams } from "./location.js";

const PROBLEMS = new Map([
  ["denied", "You did not allow the sign-in on GitHub."],
  ["state", "That sign-in took too long, or began in another browser. Try again."],
  ["allowlist", "Your GitHub account is not on this board’s allowlist."],
  ["email", "Your GitHub account has no verified primary email."],
  ["github", "GitHub did not complete the sign-in. Try again in a moment."],
  ["rate", "Too many attempts. Try again in a minute."],
]);

/** Redeems an invite in the URL. Resolves to `{ owner }`, or to `{ problem }` when signed out. */
export async function identify() {
  const code = location.hash.slice(1);
  let problem = PROBLEMS.get(param("error")) ?? "";
  setParams({ error: "" });
  if (code) {
    history.replaceState(null, "", location.pathname + location.search);
    await call("POST", "/auth/link", { code }).catch((error) => (problem = `That link did not work: ${error.message}`));
  }
  try {
    return await call("GET", "/auth/me");
  } catch (error) {
    if (![401, 403].includes(error.status)) throw error;
    return { problem: problem || (error.status === 403 ? error.message : "") };
  }
}

export async function showSignIn(container, problem) {
  const element = clone("signin");
  setText(element.parts.problem, problem);
  showCommand(element.parts.command, "standup invite");
  container.replaceChildren(element);
  element.parts.github.hidden = !(await call("GET", "/config").catch(() => ({}))).github_client_id;
}
