// A timeline's events, and how things stood at any point in them.
import { total } from "./words.js";

const MAX_EVENTS = 5000;
const MAX_PAUSE = 60;
const CROWD = 12;
const AT_WORK = ["working", "waiting"];

export class Story {
  /** In order of time. Each gets `x`, its time with long pauses shortened. */
  events = [];
  /** Those that appear in the events, each after its parent. */
  agents = new Map();
  #known = new Map([["", { id: "" }]]);

  add(page) {
    this.about = page;
    for (const agent of page.agents) this.#known.set(agent.id, agent);
    const merged = new Map([...this.events, ...page.events].map((event) => [event.id, event]));
    this.events = [...merged.values()].sort((a, b) => a.at - b.at).slice(-MAX_EVENTS);
    this.#place();
    this.#cast();
    this.#markCuts();
  }

  /** The last `x`. It moves on with the clock only while there is work to wait for. */
  end(now) {
    const last = this.events.at(-1);
    if (!last) return 0;
    const pause = AT_WORK.includes(this.about.state) ? now - this.about.skew - last.at : 0;
    return last.x + Math.min(Math.max(pause, 0), MAX_PAUSE);
  }

  timeAt(x) {
    const event = this.events.findLast((event) => event.x <= x);
    return event ? event.at + x - event.x : 0;
  }

  /** The lines up to `x`, and each agent as it was there. */
  at(x, following) {
    const fresh = (agent) => [agent.id, { ...agent, state: "not_started", count: total(agent.tokens) }];
    const agents = new Map([...this.agents.values()].map(fresh));
    const lines = [];
    for (const event of this.events) {
      const agent = agents.get(event.agent);
      if (event.x > x) agent.count -= total(event.tokens);
      else tell(event, agent, event.child && agents.get(event.child), lines);
    }
    settle(agents, following && this.about.state);
    return { agents, lines };
  }

  #place() {
    const byCall = new Map([...this.#known.values()].map((agent) => [agent.call, agent.id]));
    let before;
    for (const event of this.events) {
      event.x = before ? before.x + Math.min(event.at - before.at, MAX_PAUSE) : 0;
      event.child = event.call && byCall.get(event.call);
      before = event;
    }
  }

  #cast() {
    const ids = new Set(this.events.flatMap((event) => [event.agent, event.child || ""]));
    const cast = [...ids].map((id) => this.#known.get(id) ?? { id });
    // Only the first few of a crowd are in sight, and those should be the latest.
    if (cast.length > CROWD) cast.reverse();
    const children = Map.groupBy(cast, (agent) => agent.parent);
    this.agents = new Map();
    const visit = (agent, depth, detached) => {
      if (this.agents.has(agent.id)) return;
      detached ||= agent.background;
      this.agents.set(agent.id, { ...agent, depth, detached, lane: this.agents.size });
      for (const child of children.get(agent.id) ?? []) visit(child, depth + 1, detached);
    };
    visit(this.#known.get(""), 0);
    for (const orphan of cast) visit(orphan, 1);
  }

  /** A kill leaves no mark in a transcript, but no subagent in the foreground outlasts a turn. */
  #markCuts() {
    const latest = new Map();
    for (const event of this.events) {
      event.cut = false;
      if (event.agent && !this.agents.get(event.agent).detached) latest.set(event.agent, event);
      if (event.kind !== "user") continue;
      for (const last of latest.values()) last.cut = true;
      latest.clear();
    }
  }
}

function tell(event, agent, child, lines) {
  const { kind } = event;
  if (kind !== "usage" && !(kind === "results" && event.ok)) {
    if (child) child.state = kind === "order" ? "working" : "done";
    agent.state = kind === "finish" ? "done" : "working";
    const continues = event.step > 1 && agent.line?.beat;
    const line = continues ? agent.line : { key: event.id, began: event.at, paths: new Set() };
    if (!continues) lines.push(line);
    if (event.path) line.paths.add(event.path);
    Object.assign(line, event);
    // A tile keeps its beat through a line that says less.
    const saysLittle = ["results", "say", "finish"].includes(kind) && !event.text && !event.label;
    if (!agent.line || agent.line.kind === "user" || !saysLittle) agent.line = line;
  }
  if (event.cut) agent.state = "done";
}

/** Parents wait for their subagents. At the end, the row's state has the last word. */
function settle(agents, rowState) {
  const running = [...agents.values()].filter((agent) => agent.id && agent.state === "working");
  for (const { parent, background } of running) {
    const above = agents.get(parent);
    if (above && (!background || above.state === "done")) above.state = "waiting";
  }
  if (!rowState || AT_WORK.includes(rowState)) return;
  if (rowState !== "needs_you") {
    for (const agent of agents.values()) if (AT_WORK.includes(agent.state)) agent.state = "done";
  }
  agents.get("").state = rowState;
}
