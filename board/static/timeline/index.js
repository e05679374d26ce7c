import { showAge } from "../ages.js";
import { call } from "../api.js";
import { clone, fill, reconcile } from "../dom.js";
import { param } from "../location.js";
import { mountPlayer } from "./player.js";
import { facts, showState } from "./story.js";

export function mount(container) {
  const id = param("session").replace(/^parked:/, "");
  if (id) return mountPlayer(container, id);
  const { live, ended, none } = container.appendChild(clone("timelines")).parts;

  function show({ timelines }) {
    none.hidden = timelines.length > 0;
    for (const section of [live, ended]) {
      const own = timelines.filter((t) => (t.ended_at ? ended : live) === section);
      section.hidden = !own.length;
      reconcile(section.lastChild, own, "timeline-link", (t) => t.session_id, (item, t) => {
        fill(item, { title: t.title ?? t.session_id, facts: facts(t) });
        item.parts.link.href = `?view=timeline&session=${encodeURIComponent(t.session_id)}`;
        showState(item, t.state);
        if (t.ended_at) showAge(item.parts.age, t.ended_at);
      });
    }
  }

  // The shell says when the board is away.
  const load = () => call("GET", "/timelines").then(show, () => {});
  const timer = setInterval(() => document.hidden || load(), 3000);
  load();
  return () => clearInterval(timer);
}
