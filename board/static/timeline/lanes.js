// All marks of one kind are one path, so thousands cost little.
const ROW = 28;
export const MARGIN = 10;

/** Returns the pixels to a unit of `x`. */
export function drawLanes(parts, { agents, events, about }, end) {
  const width = Math.max(parts.scroller.clientWidth, events.length * 1.5);
  const scale = (width - 2 * MARGIN) / (end || 1);
  const paths = { rule: "", span: "", call: "", failure: "", order: "", report: "", head: "", say: "", user: "" };
  const left = (x) => (MARGIN + x * scale).toFixed(1), top = (id) => (agents.get(id).lane + 0.5) * ROW;
  const bar = (name, id, from, to) => (paths[name] += `M${left(from)} ${top(id)}H${left(to)}h1`);
  const began = new Map(), calls = new Map();
  const stop = (id, x) => began.has(id) && (bar("span", id, began.get(id), x), began.delete(id));
  for (const event of events) {
    const { kind, agent, child, x } = event;
    if (kind === "finish") stop(agent, x);
    else if (kind !== "usage" && !began.has(agent)) began.set(agent, x);
    if (kind === "user" || kind === "say") bar(kind, agent, x, x);
    if (kind === "tool") calls.set(event.call, event);
    if (kind === "results") {
      bar(event.ok ? "call" : "failure", agent, calls.get(event.call)?.x ?? x, x);
      calls.delete(event.call);
    }
    if (!child) continue;
    const [from, to] = (kind === "order" ? [agent, child] : [child, agent]).map(top), way = Math.sign(to - from) * 6;
    paths[kind] += `M${left(x)} ${from}V${to - way}`;
    paths.head += `M${left(x)} ${to - way}l3.5 ${-way}h-7z`;
    if (kind === "order") began.set(child, x);
    else stop(child, x);
  }
  for (const { agent, x } of calls.values()) bar("call", agent, x, began.get(agent) <= x && !about.ended_at ? end : x);
  for (const id of agents.keys()) stop(id, end), bar("rule", id, 0, end);
  for (const name in paths) parts[name].setAttribute("d", paths[name]);
  Object.assign(parts.svg.style, { width: `${width}px`, height: `${agents.size * ROW}px` });
  return scale;
}
