// Swim lanes. All marks of one kind are one path, so thousands cost little.
import { reconcile, setAttribute, setText } from "../dom.js";
import { clock, nameOf } from "./words.js";

const MARGIN = 10;
const PIXELS_PER_EVENT = 1.5;
const ARROWHEAD = 6;
const MARKS = ["rule", "span", "call", "failure", "order", "report", "head", "say", "user"];

export class Lanes {
  #scale = 1;

  constructor(parts, seek) {
    this.parts = parts;
    parts.svg.onclick = (event) => seek(Math.max((event.offsetX - MARGIN) / this.#scale, 0));
  }

  draw(story, end) {
    const { names, scroller, svg, axis } = this.parts;
    reconcile(names, story.agents.values(), "swimlane", (agent) => agent.id, (item, agent) => {
      setText(item, nameOf(agent));
      setAttribute(item, "title", nameOf(agent));
      item.style.setProperty("--depth", agent.depth);
    });
    const row = names.firstElementChild.getBoundingClientRect().height;
    const width = Math.max(scroller.clientWidth, story.events.length * PIXELS_PER_EVENT);
    this.#scale = (width - 2 * MARGIN) / (end || 1);
    const paths = pathsOf(story, end, (x) => this.#left(x).toFixed(1), row);
    for (const mark of MARKS) setAttribute(this.parts[mark], "d", paths[mark]);
    svg.style.width = axis.style.width = `${width}px`;
    svg.style.height = `${story.agents.size * row}px`;

    const count = row && story.events.length && Math.floor(width / (4 * row));
    const ticks = Array.from({ length: count }, (_, index) => (end * index) / count);
    reconcile(axis, ticks.entries(), "tick", ([index]) => index, (tick, [, x]) => setText(tick, clock(story.timeAt(x))));
  }

  /** Veils what lies after `x`, and keeps that point in sight. */
  point(x, following) {
    const { scroller, future } = this.parts;
    const pixel = this.#left(x), offset = pixel - scroller.scrollLeft;
    setAttribute(future, "x", pixel);
    setAttribute(future, "visibility", following && "hidden");
    const outOfSight = offset < 0 || offset > scroller.clientWidth;
    if (outOfSight && !scroller.matches(":hover")) scroller.scrollLeft = pixel - scroller.clientWidth / 8;
  }

  #left(x) {
    return MARGIN + x * this.#scale;
  }
}

function pathsOf({ agents, events, about }, end, left, row) {
  const paths = Object.fromEntries(MARKS.map((mark) => [mark, ""]));
  const began = new Map(), calls = new Map();
  const top = (id) => (agents.get(id).lane + 0.5) * row;

  function bar(mark, id, from, to) {
    paths[mark] += `M${left(from)} ${top(id)}H${left(to)}h1`;
  }

  function arrow(mark, from, to, x) {
    const head = Math.sign(top(to) - top(from)) * ARROWHEAD, tip = top(to) - head;
    paths[mark] += `M${left(x)} ${top(from)}V${tip}`;
    paths.head += `M${left(x)} ${tip}l3.5 ${-head}h-7z`;
  }

  function stop(id, x) {
    if (began.has(id)) bar("span", id, began.get(id), x);
    began.delete(id);
  }

  for (const event of events) {
    const { kind, agent, child, x } = event;
    if (kind === "finish" || event.cut) stop(agent, x);
    else if (kind !== "usage" && !began.has(agent)) began.set(agent, x);
    if (kind === "user" || kind === "say") bar(kind, agent, x, x);
    else if (kind === "tool") calls.set(event.call, event);
    else if (kind === "results") {
      bar(event.ok ? "call" : "failure", agent, calls.get(event.call)?.x ?? x, x);
      calls.delete(event.call);
    } else if (child && kind === "order") {
      arrow(kind, agent, child, x);
      began.set(child, x);
    } else if (child && kind === "report") {
      arrow(kind, child, agent, x);
      stop(child, x);
    }
  }
  for (const { agent, x } of calls.values()) {
    const running = began.get(agent) <= x && !about.ended_at;
    bar("call", agent, x, running ? end : x);
  }
  for (const id of agents.keys()) {
    stop(id, end);
    bar("rule", id, 0, end);
  }
  return paths;
}
