import { reconcile, setAttribute, setText } from "../dom.js";
import { STATES as PRESENCE } from "../board/words.js";
import { roster } from "../live.js";
import { keyOf } from "../roster.js";

export const LANES = {
  Backlog: ["backlog"], Ready: ["ready"], "In progress": ["executing", "plan_review"], Review: ["in_review"],
  Merging: ["merging"], Stuck: ["stuck"], Done: ["merged", "closed"],
};
export const PRIORITIES = ["urgent", "high", "normal", "low"];
const JOBS = { plan: "Planning", work: "Working", review: "Reviewing", merge: "Merging" };

export const isDone = (item) => LANES.Done.includes(item?.state);
export const label = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const timelineOf = (id) => `?view=timeline&session=${encodeURIComponent(id)}`;
export const isAlive = (row) => row && row.state !== "offline";

/** Each chip is its text and its tone. */
export function drawChips(parent, chips) {
  reconcile(parent, chips.filter(Boolean), "chip", String, (chip, [text, tone]) => {
    setText(chip, text);
    setAttribute(chip, "data-tone", tone);
  });
}

export function drawOptions(select, options) {
  reconcile(select, options, "option", ([value]) => value, (option, [value, text]) => {
    option.value = value;
    setText(option, text);
  });
}

export const chipsOf = (item, blockers) => [
  item.priority !== "normal" && [label(item.priority), { urgent: "needs_you", high: "overlap" }[item.priority]],
  item.state === "plan_review" && ["Plan", "claim"],
  item.state === "closed" && ["Closed"],
  !isDone(item) && blockers.length > 0 && [`After #${blockers.join(" #")}`, "waiting"],
  item.round > 1 && [`Round ${item.round}`],
  item.run?.denied.length > 0 && ["Tools denied", "overlap"],
];

/** Who is at work on it: a tone and some words, or nothing. */
function doing({ holder, run, state, started_by, waiting_for }) {
  if (run) {
    if (!isAlive(roster.rows.get(keyOf(run.runner)))) return ["offline", "Its runner is away"];
    if (!run.job) return run.delay && !waiting_for ? ["parked", run.delay] : [];
    const activity = roster.rows.get(keyOf({ ...holder, session_id: run.job.session_id }))?.activity;
    return ["working", [JOBS[run.job.role], activity].filter(Boolean).join(" · ")];
  }
  if (state === "ready" && !started_by) return ["idle", "Not sent to a runner"];
  if (!holder) return ["backlog", "ready", "merged", "closed"].includes(state) ? [] : ["idle", "Unclaimed"];
  const row = roster.rows.get(keyOf({ ...holder, session_id: `parked:${holder.session_id}` })) ?? roster.rows.get(keyOf(holder));
  return row ? [row.state, `${PRESENCE[row.state]} · ${row.machine}`] : ["offline", "Its session ended"];
}

export function drawHolder({ holder, doing: text }, item) {
  const [tone, words] = doing(item);
  holder.hidden = !tone;
  setAttribute(text.parentElement, "data-tone", tone);
  setText(text, words);
}
