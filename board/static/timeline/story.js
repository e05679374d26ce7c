// A timeline's events, and how things stood at any point in them.
export const MAX_PAUSE = 60;

const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
const total = (tokens) => Object.values(tokens ?? {}).reduce((sum, n) => sum + n, 0);
const took = (s) => (s >= 1 ? ` in ${s < 120 ? `${Math.round(s)}s` : `${Math.round(s / 60)}m`}` : "");
export const spent = (count) => (count > 0 ? `${compact(count)} tokens` : "");
export const nameOf = (agent) => (agent.id ? agent.label ?? agent.type ?? "Subagent" : "Main");
export const facts = (t) =>
  [t.repo, t.agent, t.machine, spent(total(t.tokens)), t.loading && "reading history…", t.damaged && `damaged lines: ${t.damaged}`]
    .filter(Boolean).join(" · ");

export function showState({ parts }, state) {
  parts.state.textContent = state[0].toUpperCase() + state.slice(1).replace("_", " ");
  parts.state.parentNode.dataset.tone = { ended: "done", not_started: "idle" }[state] ?? state;
}

export function describe({ kind, ok, label, beat, tool, seconds }) {
  return {
    user: "got a prompt",
    say: "replied",
    tool: beat,
    results: `${tool ?? "a tool"} failed${took(seconds)}`,
    order: `→ ${label ?? "a subagent"}`,
    report: `← ${label ?? "a subagent"} ${ok ? "reported" : "failed"}${took(seconds)}`,
    finish: label ?? "finished",
    compact: "compacted its context",
  }[kind];
}

export class Story {
  known = new Map([["", { id: "" }]]);
  events = [];

  /** Gives each event `x`, its time with long pauses shortened, and puts agents in tree order. */
  add(page) {
    this.about = page;
    for (const agent of page.agents) this.known.set(agent.id, agent);
    const merged = new Map([...this.events, ...page.events].map((event) => [event.id, event]));
    this.events = [...merged.values()].sort((a, b) => a.at - b.at).slice(-5000);
    const byCall = new Map([...this.known.values()].map((agent) => [agent.call, agent.id]));
    const seen = new Set();
    let before;
    for (const event of this.events) {
      event.x = before ? before.x + Math.min(event.at - before.at, MAX_PAUSE) : 0;
      event.child = event.call && byCall.get(event.call);
      seen.add(event.agent).add(event.child || "");
      before = event;
    }
    const cast = [...seen].map((id) => this.known.get(id) ?? { id });
    this.agents = new Map();
    const visit = (agent, depth) => {
      if (this.agents.has(agent.id)) return;
      this.agents.set(agent.id, { ...agent, depth, lane: this.agents.size });
      for (const other of cast) if (other.parent === agent.id) visit(other, depth + 1);
    };
    visit(this.known.get(""), 0);
    for (const orphan of cast) visit(orphan, 1);
  }

  /** The lines up to `x`, and each agent as it was there. */
  at(x, following) {
    const agents = new Map([...this.agents].map(([id, a]) => [id, { ...a, state: "not_started", count: total(a.tokens) }]));
    const lines = [];
    let last = this.events[0];
    for (const event of this.events) {
      const { kind } = event, agent = agents.get(event.agent), child = event.child && agents.get(event.child);
      if (event.x > x) {
        agent.count -= total(event.tokens);
        continue;
      }
      last = event;
      if (kind === "usage" || (kind === "results" && event.ok)) continue;
      if (child) child.state = kind === "order" ? "working" : "done";
      agent.state = kind === "finish" ? "done" : "working";
      const line = (event.step > 1 && agent.line?.beat && agent.line) || { key: event.id, at: event.at, paths: new Set() };
      if (!line.kind) lines.push(line);
      if (event.path) line.paths.add(event.path);
      Object.assign(line, event, { at: line.at });
      if (!agent.line || event.text || event.label || !["results", "say", "finish"].includes(kind)) agent.line = line;
    }
    const { state } = this.about, running = [...agents.values()].filter((a) => a.id && a.state === "working");
    for (const { parent, background } of running) {
      const above = agents.get(parent);
      if (above && (!background || above.state === "done")) above.state = "waiting";
    }
    // A kill leaves no mark in a transcript, but the row knows.
    if (following && !["working", "waiting"].includes(state)) {
      if (state !== "needs_you") for (const agent of running) agent.state = "done";
      agents.get("").state = state;
    }
    return { agents, lines, time: last ? last.at + x - last.x : 0 };
  }
}
