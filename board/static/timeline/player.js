import { batched, clone, fill, reconcile, setText } from "../dom.js";
import { roster } from "../live.js";
import { follow } from "./feed.js";
import { MARGIN, drawLanes } from "./lanes.js";
import { MAX_PAUSE, Story, describe, facts, nameOf, showState, spent } from "./story.js";

const clock = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" }).format;

export function mountPlayer(container, id) {
  const view = container.appendChild(clone("timeline")), { parts } = view;
  // `position` is null while the view follows the end.
  let story, playedAt, only, scale, end = 0, position = null, stale = true;

  const draw = batched(() => {
    if (!story || !view.isConnected) return;
    const { about, events } = story, last = events.at(-1);
    if (stale) {
      const pause = about.ended_at || !last ? 0 : roster.now() - about.skew - last.at;
      end = (last?.x ?? 0) + Math.min(Math.max(pause, 0), MAX_PAUSE);
      scale = drawLanes(parts, story, end);
      reconcile(parts.names, story.agents.values(), "lane", (a) => a.id, (item, agent) => {
        setText(item, nameOf(agent));
        item.style.setProperty("--depth", agent.depth);
      });
    }
    if (playedAt) {
      position += ((Date.now() - playedAt) / 1000) * parseInt(parts.speed.value);
      playedAt = Date.now();
      draw();
    }
    if (position >= end) position = playedAt = null;
    const x = position ?? end, { agents, lines, time } = story.at(x, position === null);
    fill(view, {
      title: about.title ?? id,
      facts: facts(about),
      play: playedAt ? "Pause" : position === null ? "Replay" : "Play",
      follow: about.ended_at ? "End" : "Live",
      clock: (parts.slider.ariaValueText = clock(time * 1000)),
    });
    showState(view, about.state);
    parts.hint.hidden = about.share === "full";
    parts.follow.disabled = position === null;
    parts.slider.value = end ? (x / end) * 500 : 500;
    const pixel = MARGIN + x * scale, { scroller } = parts, left = pixel - scroller.scrollLeft;
    parts.future.setAttribute("x", position === null ? 1e6 : pixel);
    if ((left < 0 || left > scroller.clientWidth) && !scroller.matches(":hover")) scroller.scrollLeft = pixel - 80;
    stale = false;

    reconcile(parts.tiles, agents.values(), "tile", (a) => a.id, (tile, agent) => {
      const { line, state } = agent;
      fill(tile, {
        name: nameOf(agent),
        role: agent.depth > 1 ? `↳ ${nameOf(agents.get(agent.parent))}` : agent.background ? "in the background" : agent.type ?? about.agent,
        doing: line && ((line.kind === "say" && line.text) || describe(line)),
        tokens: spent(agent.count),
      });
      showState(tile, (tile.dataset.tone = state));
      tile.ariaPressed = only === agent.id;
      tile.onclick = () => ((only = only === agent.id ? null : agent.id), draw());
    });
    const shown = lines.filter((line) => only == null || [line.agent, line.child].includes(only));
    reconcile(parts.lines, shown.slice(-200), "event", (line) => line.key, (item, line) => {
      const text = line.text ?? [...line.paths].join("\n");
      fill(item, { clock: clock(line.at * 1000), who: nameOf(agents.get(line.agent)), what: describe(line), text });
      item.className = line.ok === false ? "failed" : line.kind;
    });
  });

  const redraw = () => ((stale = true), draw());
  const seek = (x) => ((position = x), (playedAt = null), draw());
  parts.follow.onclick = () => seek(null);
  parts.slider.oninput = () => seek((parts.slider.value / 500) * end);
  parts.svg.onclick = (event) => seek(Math.max((event.offsetX - MARGIN) / scale, 0));
  parts.play.onclick = () => {
    position ??= 0;
    playedAt = playedAt ? null : Date.now();
    draw();
  };

  const stop = follow(id, (page, afresh) => {
    if (afresh || !page) story = page && new Story();
    story?.add(page);
    view.classList.toggle("loaded", Boolean(page));
    if (!page) fill(view, { title: "No timeline", facts: "It has not begun, has expired, or is not yours." });
    redraw();
  });
  const timer = setInterval(() => document.hidden || story?.about.ended_at || redraw(), 1000);
  const sizes = new ResizeObserver(redraw);
  sizes.observe(view);
  return () => (stop(), clearInterval(timer), sizes.disconnect());
}
