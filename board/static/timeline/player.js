// One session's timeline: followed live, scrubbed or replayed.
import { batched, clone, fill } from "../dom.js";
import { roster } from "../live.js";
import { follow } from "./feed.js";
import { Lanes } from "./lanes.js";
import { drawLines, drawTiles } from "./moment.js";
import { Story } from "./story.js";
import { clock, drawState, factsOf } from "./words.js";

const LINES = 200;

export function mountPlayer(container, id) {
  const view = container.appendChild(clone("timeline"));
  const { parts } = view;
  const lanes = new Lanes(parts, seek);
  const redraw = batched(draw);
  let story, end = 0, lanesAreStale = true, room = LINES;
  // In turn, null while the view follows the end, is not playing, and shows every agent.
  let position = null, playedAt = null, chosen = null;

  function draw() {
    if (!story || !view.isConnected) return;
    if (lanesAreStale) lanes.draw(story, (end = story.end(roster.now())));
    lanesAreStale = false;
    advance();
    const following = position === null, x = position ?? end;
    const { agents, lines } = story.at(x, following);
    const shown = lines.filter((line) => chosen === null || [line.agent, line.child].includes(chosen));
    drawControls(x, following);
    lanes.point(x, following);
    drawTiles(parts.tiles, agents, story.about, chosen, choose);
    drawLines(parts.lines, shown.slice(-room), agents);
    parts.earlier.hidden = shown.length <= room;
  }

  function advance() {
    if (playedAt) {
      position += ((Date.now() - playedAt) / 1000) * parseInt(parts.speed.value);
      playedAt = Date.now();
      redraw();
    }
    if (position >= end) position = playedAt = null;
  }

  function drawControls(x, following) {
    const { slider } = parts;
    const time = story.events.length ? clock(story.timeAt(x)) : "";
    fill(view, {
      play: playedAt ? "Pause" : following ? "Replay" : "Play",
      follow: story.about.ended_at ? "End" : "Live",
      clock: time,
    });
    parts.follow.disabled = following;
    slider.value = slider.max * (end ? x / end : 1);
    slider.ariaValueText = time;
  }

  function receive(page, afresh) {
    view.classList.toggle("loaded", Boolean(page));
    parts.missing.hidden = Boolean(page);
    if (!page) return (story = null);
    if (afresh || !story) story = new Story();
    story.add(page);
    fill(view, { title: page.name, facts: factsOf(page) });
    drawState(view, page.state);
    parts.hint.hidden = page.share === "full";
    relayout();
  }

  function relayout() {
    lanesAreStale = true;
    redraw();
  }

  function seek(x) {
    position = x;
    playedAt = null;
    redraw();
  }

  function choose(agent) {
    chosen = agent;
    redraw();
  }

  parts.follow.onclick = () => seek(null);
  parts.slider.oninput = ({ target }) => seek((target.value / target.max) * end);
  parts.play.onclick = () => {
    position ??= 0;
    playedAt = playedAt ? null : Date.now();
    redraw();
  };
  parts.earlier.onclick = () => {
    room += LINES;
    redraw();
  };

  const stopFollowing = follow(id, receive);
  const timer = setInterval(() => story && !document.hidden && story.end(roster.now()) !== end && relayout(), 1000);
  const sizes = new ResizeObserver(relayout);
  sizes.observe(view);
  return () => {
    stopFollowing();
    clearInterval(timer);
    sizes.disconnect();
  };
}
