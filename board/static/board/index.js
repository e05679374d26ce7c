// The board view: its filter, its selection and its keys.
import { batched, clone, fill, isTyping, reconcile, setAttribute, setText, showCommand } from "../dom.js";
import { listen, roster } from "../live.js";
import { navigate, param, setParams } from "../location.js";
import { me } from "../signin.js";
import { drawDetail } from "./detail.js";
import { groupsOf } from "./groups.js";
import { drawEntry, templateOf } from "./rows.js";
import { STATES, plural } from "./words.js";

const COUNTED = ["needs_you", "overlap", "your_turn", "working", "waiting", "idle", "offline", "parked", "done"];
const ALWAYS_COUNTED = 4;

export function mount(container) {
  const view = container.appendChild(clone("board"));
  const { upgrades, counts, filter, groups, empty, unmatched, fold, panel, command } = view.parts;
  const redraw = batched(draw);
  const openers = () => [...groups.querySelectorAll(".open")];
  const openerOf = (key) => openers().findLast((opener) => opener.dataset.key === key);
  let selected = null;
  let unfolded = false;

  function draw() {
    if (roster.owner === null) return;
    const query = filter.value.trim();
    const layout = groupsOf(roster, query, unfolded);
    const focused = groups.contains(document.activeElement) && document.activeElement;
    drawCounts(query);
    reconcile(upgrades, roster.upgrades, "upgrade", String, setText);
    reconcile(groups, layout.groups, "group", (group) => group.key, (element, { key, title, aside, entries }) => {
      setAttribute(element, "data-kind", key);
      fill(element, { title, aside });
      reconcile(element.parts.list, entries, templateOf, (entry) => entry.key, (row, entry) => drawEntry(row, entry, selected));
    });
    // A row that moves to another group takes the focus along.
    if (focused && focused !== document.activeElement) openerOf(focused.dataset.key)?.focus({ preventScroll: true });
    empty.hidden = roster.rows.size + roster.alerts.size > 0;
    unmatched.hidden = !query || layout.groups.length > 0 || !empty.hidden;
    fold.hidden = !layout.dormant || Boolean(query);
    setText(fold, `${unfolded ? "Hide" : "Show"} ${plural(layout.dormant, "session")} quiet for 4 hours`);
    drawDetail(panel, roster.rows.get(selected), closePanel);
  }

  function drawCounts(query) {
    const tally = { ...roster.counts, overlap: roster.counts.overlaps };
    const shown = COUNTED.filter((name, index) => index < ALWAYS_COUNTED || tally[name]);
    reconcile(counts, shown, "count", String, (element, name) => {
      const number = tally[name] ?? 0;
      const words = { overlap: number === 1 ? "overlap" : "overlaps", needs_you: number === 1 ? "needs you" : "need you" };
      fill(element, { number, word: words[name] ?? STATES[name].toLowerCase() });
      setAttribute(element, "data-tone", name);
      setAttribute(element, "aria-pressed", String(query === `is:${name}`));
      element.classList.toggle("none", !number);
      element.onclick = () => search(filter.value === `is:${name}` ? "" : `is:${name}`);
    });
  }

  function search(query) {
    if (filter.value !== query) filter.value = query;
    setParams({ q: query });
    redraw();
  }

  function closePanel() {
    const key = selected;
    selected = null;
    if (panel.contains(document.activeElement)) openerOf(key)?.focus();
    redraw();
  }

  function move(step) {
    const all = openers();
    const here = all.includes(document.activeElement) ? document.activeElement : openerOf(selected);
    const next = all[here ? all.indexOf(here) + step : 0];
    next?.focus();
    if (selected && next?.dataset.key) selected = next.dataset.key;
    redraw();
  }

  function onKey(event) {
    const inRows = groups.contains(event.target);
    const arrow = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.target === filter && (arrow === 1 || event.key === "Enter")) move(1);
    else if (event.target === filter && event.key === "Escape") search(""), filter.blur();
    else if (isTyping(event)) return;
    else if (event.key === "/") filter.select(), filter.focus();
    else if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
    else if (arrow && inRows) move(arrow);
    else if (event.key === "Escape") roster.rows.has(selected) ? closePanel() : search("");
    else return;
    event.preventDefault();
  }

  groups.onclick = ({ target }) => {
    const { key, link } = target.dataset;
    if (link) return navigate(link);
    if (!key) return;
    selected = key;
    draw();
    panel.focus({ preventScroll: true });
  };
  fold.onclick = () => {
    unfolded = !unfolded;
    redraw();
  };
  filter.oninput = () => search(filter.value);
  filter.value = param("q");
  showCommand(command, `${me?.program ?? "standup"} init --global`);
  addEventListener("keydown", onKey);
  const stopListening = listen(redraw);
  draw();

  return () => {
    stopListening();
    removeEventListener("keydown", onKey);
  };
}
