// The Kanban view: its columns, its keys, and dragging.
import { batched, clone, fill, isTyping, reconcile, setAttribute, setText, toast } from "../dom.js";
import { listen, roster } from "../live.js";
import { param, setParams } from "../location.js";
import { attempt, edit, move, operate } from "./dialogs.js";
import { openPanel } from "./panel.js";
import { LANES, PRIORITIES, chipsOf, drawChips, drawHolder, drawOptions, isAlive, isDone } from "./words.js";

const NAMES = Object.keys(LANES);
const byRank = (a, b) =>
  (isDone(a) ? b.state_since - a.state_since : PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority)) || a.id - b.id;

/** Makes a double click on a button act once. By its second click, another button may be in that place. */
function dropSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

export function mount(container) {
  const view = container.appendChild(clone("items"));
  const { lanes, panel, repo: picker, pause, enforce, enforcing, empty, keys } = view.parts;
  const redraw = batched(draw);
  const ticketOf = (id) => lanes.querySelector(`[data-id="${id}"]`);
  const items = new Map();
  // By state: how many items are not loaded, and where they start.
  let rest, repos = {}, selected, opened, dragged;
  const repo = () => param("repo") || (Object.keys(repos).length === 1 ? Object.keys(repos)[0] : "");

  function take(item) {
    if (!item || item.version < items.get(item.id)?.version) return;
    repos[item.repo] ??= {};
    if (!param("repo") || item.repo === param("repo")) items.set(item.id, item);
    else items.delete(item.id);
    redraw();
  }

  async function load() {
    const known = new Map(items);
    const overview = await operate("overview", { repo: param("repo") || null }).catch((error) => toast(error.message));
    if (!overview) return;
    // What the stream has brought meanwhile is newer, and stays.
    for (const [id, item] of known) if (items.get(id) === item) items.delete(id);
    ({ repos } = overview);
    rest = {};
    for (const [state, page] of Object.entries(overview.states)) {
      page.items.forEach(take);
      if (page.cursor) rest[state] = { cursor: page.cursor, count: page.count - page.items.length };
    }
    redraw();
  }

  async function loadMore(state) {
    const { cursor, count } = rest[state];
    const page = await attempt("list_items", { repo: param("repo") || null, state, cursor, limit: 200 });
    page?.items.forEach(take);
    if (page) rest[state] = page.cursor && { cursor: page.cursor, count: count - page.items.length };
  }

  function draw() {
    if (!rest) return;
    const focused = document.activeElement?.dataset.id;
    const settings = repos[repo()];
    const runners = [...roster.rows.values()].filter((row) => row.session_id.startsWith("runner:") && isAlive(row) && (!repo() || row.repo_id === repo()));
    drawOptions(picker, [["", "All repos"], ...Object.keys(repos).sort().map((name) => [name, name])]);
    picker.value = repo();
    drawChips(view.parts.runners, runners.map((row) => [`Runner on ${row.machine}: ${settings?.paused ? "paused" : row.current_step}`, settings?.paused ? "parked" : "working"]));
    setText(pause, settings?.paused ? "Resume" : "Pause");
    pause.hidden = !settings || !(runners.length || settings.paused);
    enforcing.hidden = !settings;
    enforce.checked = settings?.enforce;
    empty.hidden = !(lanes.hidden = keys.hidden = picker.hidden = !Object.keys(repos).length);
    reconcile(lanes, NAMES, "lane", String, (lane, name) => {
      const shown = [...items.values()].filter((item) => LANES[name].includes(item.state)).sort(byRank);
      const unloaded = LANES[name].filter((state) => rest[state]);
      lane.name = name;
      fill(lane, { name, count: unloaded.reduce((sum, state) => sum + rest[state].count, shown.length) });
      lane.parts.hint.hidden = name !== "Ready" || shown.every((item) => runners.some((row) => row.repo_id === item.repo));
      lane.parts.more.hidden = !unloaded.length;
      lane.parts.more.onclick = () => unloaded.forEach(loadMore);
      reconcile(lane.parts.list, shown, "ticket", (item) => item.id, drawTicket);
    });
    if (focused && document.activeElement === document.body) ticketOf(focused)?.focus();
    opened?.drawLive();
  }

  function drawTicket(ticket, item) {
    const name = `#${item.id} ${repo() ? "" : item.repo.replace(/\/?\.git$/, "").split("/").pop()}`;
    fill(ticket, { name, title: item.title, waits: item.waiting_for && `Needs ${item.waiting_for}` });
    setAttribute(ticket.parts.open, "data-id", item.id);
    setAttribute(ticket.parts.open, "aria-current", item.id === selected);
    drawChips(ticket.parts.chips, chipsOf(item, item.blocked_by.filter((id) => !isDone(items.get(id)))));
    drawHolder(ticket.parts, item);
  }

  function select(id) {
    if (!id) ticketOf(selected)?.focus();
    selected = id;
    setParams({ item: id });
    panel.hidden = !id;
    opened = id && openPanel(panel, id, { close: () => select(), edit: (item) => edit(item, knownRepos(), take) });
    if (id) {
      panel.focus();
      ticketOf(id)?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
    redraw();
  }

  function knownRepos() {
    const seen = [repo(), ...Object.keys(repos), ...[...roster.rows.values()].map((row) => row.repo_id)];
    return [...new Set(seen.filter(Boolean))];
  }

  function add() {
    edit(null, knownRepos(), take);
  }

  function followMove(move) {
    if (param("repo") === move.repo) setParams({ repo: move.to });
    load();
    opened?.load();
  }

  async function moveTo(item, name) {
    if (!name || LANES[name].includes(item.state)) return;
    // Work that never started cannot have been merged.
    take(await move(item, name === "Done" && !item.tip ? "closed" : LANES[name][0]));
  }

  function onKey(event) {
    if (isTyping(event)) return;
    const ticket = event.target.closest(".ticket");
    const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const down = { ArrowUp: -1, ArrowDown: 1, k: -1, j: 1 }[event.key];
    const all = [...lanes.querySelectorAll(".ticket")];
    const laneOf = (element) => NAMES.indexOf(element.closest(".lane").name);
    if (event.key === "n") add();
    else if (event.key === "Escape") select();
    else if (!(across || down) || panel.contains(event.target)) return;
    else if (!ticket) all[0]?.focus();
    else if (down) all[all.indexOf(ticket) + down]?.focus();
    else if (event.shiftKey) moveTo(items.get(+ticket.dataset.id), NAMES[laneOf(ticket) + across]);
    else (across > 0 ? all : all.reverse()).find((other) => (laneOf(other) - laneOf(ticket)) * across > 0)?.closest("ul").querySelector(".ticket").focus();
    event.preventDefault();
  }

  const hover = (over) => [...lanes.children].forEach((lane) => lane.classList.toggle("over", lane === over));
  lanes.ondragstart = ({ target, dataTransfer }) => dataTransfer.setData("text", (dragged = items.get(+target.dataset?.id))?.title);
  lanes.ondragover = (event) => dragged && (event.preventDefault(), hover(event.target.closest(".lane")));
  lanes.ondragend = () => hover((dragged = null));
  lanes.ondrop = (event) => {
    event.preventDefault();
    moveTo(dragged, event.target.closest(".lane")?.name);
    lanes.ondragend();
  };
  lanes.onclick = ({ target }) => target.closest(".ticket") && select(+target.closest(".ticket").dataset.id);
  picker.onchange = () => (setParams({ repo: picker.value }), load());
  const configure = (change) => attempt("configure_repo", { repo: repo(), ...change }).then(load);
  pause.onclick = () => configure({ paused: !repos[repo()].paused });
  enforce.onchange = () => configure({ enforce: enforce.checked });
  view.parts.add.onclick = add;
  view.addEventListener("click", dropSecondClick, { capture: true });
  addEventListener("keydown", onKey);
  const stopListening = listen((event, data) => {
    if (event === "item") take(data);
    if (event === "item_repo") repos[data.repo] = data;
    if (event === "item_repo_moved") followMove(data);
    if (event === "snapshot") load();
    if (event === "snapshot" || (event === "item" && data.id === selected)) opened?.load();
    redraw();
  });
  load();
  if (+param("item")) select(+param("item"));

  return () => {
    stopListening();
    removeEventListener("keydown", onKey);
  };
}
