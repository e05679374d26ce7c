// Drawing how things stood at one point: the tiles, and the events so far.
import { fill, reconcile, setAttribute } from "../dom.js";
import { clock, dayOf, describe, drawState, nameOf, spent } from "./words.js";

const MAX_PATHS = 5;

export function drawTiles(parent, agents, about, chosen, choose) {
  reconcile(parent, agents.values(), "tile", (agent) => agent.id, (tile, agent) => {
    const { line, state } = agent;
    fill(tile, {
      name: nameOf(agent),
      role: roleOf(agent, agents) ?? about.agent,
      doing: line && ((line.kind === "say" && line.text) || describe(line)),
      tokens: spent(agent.count),
    });
    drawState(tile, state);
    setAttribute(tile, "data-tone", state);
    setAttribute(tile, "aria-pressed", String(chosen === agent.id));
    tile.onclick = () => choose(chosen === agent.id ? null : agent.id);
  });
}

export function drawLines(parent, lines, agents) {
  let day = dayOf(Date.now() / 1000);
  reconcile(parent, lines, "event", (line) => line.key, (item, line) => {
    const before = day;
    day = dayOf(line.began);
    fill(item, {
      day: day === before ? "" : day,
      clock: clock(line.began),
      who: nameOf(agents.get(line.agent)),
      what: describe(line),
      text: line.text ?? latest([...line.paths]),
    });
    setAttribute(item, "data-kind", line.ok === false ? "failed" : line.kind);
  });
}

function roleOf(agent, agents) {
  if (agent.depth > 1) return `↳ ${nameOf(agents.get(agent.parent))}`;
  return agent.background ? "in the background" : agent.type;
}

function latest(paths) {
  const earlier = paths.length - MAX_PATHS;
  return (earlier > 1 ? [`${earlier} others`, ...paths.slice(earlier)] : paths).join("\n");
}
