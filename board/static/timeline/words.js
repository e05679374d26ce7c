// How a timeline reads.
import { STATES, joined, plural } from "../board/words.js";
import { setAttribute, setText } from "../dom.js";

const WORDS = { ...STATES, ended: "Ended", not_started: "Not started" };
const TONES = { ended: "done", not_started: "idle" };
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
const day = new Intl.DateTimeFormat([], { month: "short", day: "numeric" }).format;
const time = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" }).format;

export const clock = (at) => time(at * 1000);
export const dayOf = (at) => day(at * 1000);
export const total = (tokens) => Object.values(tokens ?? {}).reduce((sum, count) => sum + count, 0);
export const spent = (count) => (count > 0 ? `${compact(count)} tokens` : "");
export const nameOf = (agent) => (agent.id ? agent.label ?? agent.type ?? "Subagent" : "Main");

export function factsOf({ repo, agent, machine, tokens, loading, damaged }) {
  const skipped = damaged && `${plural(damaged, "damaged line")} skipped`;
  return joined(repo, agent, machine, spent(total(tokens)), loading && "reading history…", skipped);
}

export function drawState({ parts }, state) {
  setText(parts.state, WORDS[state]);
  setAttribute(parts.state.parentElement, "data-tone", TONES[state] ?? state);
}

export function describe({ kind, ok, label, beat, tool, seconds, text, words }) {
  return {
    user: "got a prompt",
    say: text || !words ? "replied" : `replied, ${plural(words, "word")}`,
    tool: beat,
    results: `${tool ?? "a tool"} failed${took(seconds)}`,
    order: `→ ${label ?? "a subagent"}`,
    report: `← ${label ?? "a subagent"} ${ok ? "reported" : "failed"}${took(seconds)}`,
    finish: label ?? "finished",
    compact: "compacted its context",
  }[kind];
}

function took(seconds) {
  if (seconds >= 60) return ` in ${Math.floor(seconds / 60)}m`;
  return seconds >= 1 ? ` in ${Math.floor(seconds)}s` : "";
}
