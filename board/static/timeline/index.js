// The timeline view: one session's, or the list of those that are live and recently ended.
import { showAge } from "../ages.js";
import { call } from "../api.js";
import { clone, fill, reconcile, setAttribute } from "../dom.js";
import { param } from "../location.js";
import { mountPlayer } from "./player.js";
import { drawState, factsOf } from "./words.js";

const RELOAD_EVERY = 3000;

export function mount(container) {
  const id = param("session").replace(/^parked:/, "");
  return id ? mountPlayer(container, id) : mountList(container);
}

function mountList(container) {
  const { live, ended, none } = container.appendChild(clone("timelines")).parts;

  function draw({ timelines }) {
    none.hidden = timelines.length > 0;
    drawSection(live, timelines.filter((about) => !about.ended_at));
    drawSection(ended, timelines.filter((about) => about.ended_at));
  }

  // The shell says when the board is away.
  const load = () => call("GET", "/timelines").then(draw, () => {});
  const timer = setInterval(() => document.hidden || load(), RELOAD_EVERY);
  load();
  return () => clearInterval(timer);
}

function drawSection(section, timelines) {
  section.hidden = !timelines.length;
  reconcile(section.lastElementChild, timelines, "timeline-link", (about) => about.session_id, (item, about) => {
    fill(item, { title: about.name, facts: factsOf(about) });
    setAttribute(item.parts.link, "href", `?${new URLSearchParams({ view: "timeline", session: about.session_id })}`);
    drawState(item, about.state);
    if (about.ended_at) showAge(item.parts.age, about.ended_at);
  });
}
