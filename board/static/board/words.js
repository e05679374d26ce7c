// How a row reads.
import { roster } from "../live.js";

export const STATES = {
  needs_you: "Needs you",
  your_turn: "Your turn",
  working: "Working",
  waiting: "Waiting",
  idle: "Idle",
  offline: "Offline",
  parked: "Parked",
  done: "Done",
};
const STALE_AFTER = 15 * 60;

export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const handleOf = (id) => id.replace(/^parked:/, "").replace(/\b(\w{8})(-\w{4}){3}-\w{12}\b/, "$1");
export const isStale = (row) => Boolean(row.narrative_updated_at) && roster.now() - row.narrative_updated_at > STALE_AFTER;

export function whoOf(row) {
  const kind = row.agent ?? (["agent", "done", "parked"].includes(row.type) ? "" : row.type);
  return joined(roster.team && row.owner.split("@")[0], kind, row.machine);
}

/** What it waits for, or why it is parked. */
export function reasonOf(row) {
  if (row.type !== "parked") return row.state === "needs_you" ? sentence(row.waiting_for || "an answer") : "";
  const { reason, resets_at } = row.handoff ?? {};
  const when = resets_at && new Date(resets_at * 1000).toLocaleString([], { weekday: "short", hour: "numeric", minute: "2-digit" });
  return sentence([reason, when && `resets ${when}`].filter(Boolean).join(", "));
}

export function resumeCommand(row) {
  const handle = handleOf(row.session_id);
  return `standup resume ${/^\w[\w.:-]*$/.test(handle) ? handle : `-- '${handle.replaceAll("'", "'\\''")}'`}`;
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
