// One item: what it is, what it waits for, and all that has happened to it.
import { showAge } from "../ages.js";
import { clone, fill, reconcile, setAttribute, setText, toast } from "../dom.js";
import { patches } from "./diff.js";
import { attempt, drawLacks, move, operate } from "./dialogs.js";
import { drawProse } from "./prose.js";
import { LANES, chipsOf, drawChips, drawHolder, drawOptions, label, timelineOf } from "./words.js";

const PAGE = 50;
const TONES = { approve: "working", changes: "needs_you" };
const FOLDED = ["plan", "diff", "transcript", "test_run"];
const SHOWN_APART = { commit: "Summary", code_review: "Review", diff: "Diff", plan: "Plan" };

/** Returns what reloads it, and what redraws its live part. */
export function openPanel(panel, id, { close, edit }) {
  const view = clone("item");
  const parts = view.parts;
  const whole = (artifact) => operate("get_artifact", { id, artifact, limit: 250_000 });
  const history = new Map();
  let item, subject;

  async function load(before) {
    const fresh = await operate("get_item", { id, before, limit: PAGE }).catch((error) => {
      toast(error.message);
      if (!item) close();
    });
    if (!fresh || !view.isConnected || fresh.version < item?.version) return;
    item = fresh;
    for (const entry of item.history) if (!history.has(entry.number)) history.set(entry.number, entry);
    draw();
  }

  function draw() {
    const { run, next, artifacts } = item;
    view.hidden = false;
    fill(view, {
      name: `#${id}`, title: item.title,
      next: `Before ${next?.state.replace("_", " ")}`,
      denied: run?.denied.length ? `Denied: ${run.denied.join(", ")}. To allow a tool, add it to RUNNER_ALLOWED_TOOLS.` : "",
    });
    drawProse(parts.body, item.body);
    drawProse(parts.question, item.question ?? (run && !run.job ? run.delay : ""));
    parts.state.value = item.state;
    drawChips(parts.chips, [...chipsOf(item, item.blocked_by), [item.repo], [label(item.merge_authority)]]);
    drawHolder(parts, item);
    parts.timeline.href = timelineOf(run?.job?.session_id ?? item.holder?.session_id);
    // The remedies speak to a holder, and a runner needs no telling.
    parts.lacking.hidden = run || !next?.guards.length;
    drawLacks(parts.lacks, next?.guards ?? []);
    drawDecision();
    // A diff or a review from before the newest commit is not about what would be approved.
    const texts = Object.keys(SHOWN_APART).filter((kind) => artifacts[kind] >= ((kind !== "plan" && artifacts.commit) || 0));
    if (item.state === "plan_review") texts.reverse();
    reconcile(parts.texts, texts, "text", (kind) => artifacts[kind], (section, kind) => {
      section.loading ??= whole(artifacts[kind]).then((entry) => drawText(section, entry), () => (section.loading = null));
    });
    const entries = [...history.values()].sort((a, b) => b.number - a.number);
    reconcile(parts.history, entries, "happening", (entry) => entry.number, drawEntry);
    parts.older.hidden = history.has(1);
    parts.older.onclick = () => load(entries.at(-1).number);
  }

  function drawText(section, { kind, body, verdict }) {
    const { text, cut } = section.parts;
    section.hidden = !body;
    fill(section, { title: SHOWN_APART[kind] });
    drawChips(section.parts.chips, [verdict && [verdict === "approve" ? "Approved" : "Changes requested", TONES[verdict]]]);
    cut.hidden = !body.endsWith("\n[The rest is cut.]") || kind !== "diff";
    if (kind === "diff") text.append(...patches(body));
    else drawProse(text, body);
  }

  function drawEntry(row, entry) {
    const { kind, by, body, verdict, state, sha, landed } = entry;
    const isFolded = FOLDED.includes(kind) && !entry.isWhole;
    const what = verdict ? `${verdict === "approve" ? "Approved" : "Changes requested to"} ${sha ? "" : "the plan"}` : label(kind);
    fill(row, {
      what: [what, state && `to ${label(state)}`, sha?.slice(0, 8), landed && `as ${landed.slice(0, 8)}`].filter(Boolean).join(" "),
      who: by.session_id ? `agent ${by.session_id.slice(0, 8)}` : `${by.is_person ? "" : "an agent of "}${by.owner}`,
      text: isFolded ? "" : body,
    });
    setAttribute(row.parts.who, "href", by.session_id && timelineOf(by.session_id));
    setAttribute(row, "data-tone", TONES[verdict]);
    showAge(row.parts.age, entry.at);
    row.parts.all.hidden = entry.isWhole || !(isFolded || entry.size > [...body].length);
    row.parts.all.onclick = () => whole(entry.number).then((all) => {
      history.set(entry.number, { ...all, isWhole: true });
      draw();
    }, (error) => toast(error.message));
  }

  function hasWords() {
    if (parts.words.value.trim()) return true;
    parts.words.focus();
    toast("Write your words first.");
    return false;
  }

  function drawDecision() {
    const { state, run, plan, tip, next } = item;
    const judged = state === "plan_review" ? plan && { kind: "plan_review", plan } : ["in_review", "merging"].includes(state) && { kind: "code_review", sha: tip };
    const lacksOnly = (name) => next?.guards.every((guard) => guard.name === name);
    const isApproved = state !== "plan_review" && lacksOnly("merge_recorded");
    const say = (name, more) => () => hasWords() && attempt(name, { id, text: parts.words.value, ...more });
    const review = (verdict) => () => (verdict === "approve" || hasWords()) && attempt("record_artifact", { id, ...judged, verdict, body: parts.words.value });
    const merged = async () => (await attempt("record_artifact", { id, kind: "merge", sha: tip })) && attempt("transition", { id, to: "merged" });
    const isHalted = !item.started_by && (run || state === "ready");
    const actions = [
      state === "stuck" && ["Answer", say("answer", { version: item.version }), "primary"],
      judged && !isApproved && ["Approve", review("approve"), "primary"],
      judged && ["Request changes", review("changes")],
      judged && isApproved && !run && ["Mark merged", merged],
      state !== "stuck" && (isHalted || run?.delay) && [isHalted ? "Let my runner work on it" : "Try again now", () => move(item, state)],
      ["Add note", say("note"), "quiet"],
      run && ["Retry", () => move(item, "ready"), "quiet"],
      run && ["Cancel", () => move(item, "backlog"), "quiet danger"],
    ];
    const ask = state === "stuck" ? "It needs an answer" : judged && (judged.sha ? `Commit ${tip.slice(0, 8)}${isApproved ? " is approved" : ""}` : "Review the plan");
    setText(parts.ask, /^your /.test(item.waiting_for) ? `It needs ${item.waiting_for.split(":")[0]}` : ask || "");
    parts.words.placeholder = state === "stuck" ? "Your answer" : judged ? "What should change, or a note" : "A note";
    // A click that was meant for the last plan or commit must not approve its replacement.
    const isNew = subject && subject !== `${plan} ${tip}`;
    subject = `${plan} ${tip}`;
    if (isNew) (parts.actions.inert = true), setTimeout(() => (parts.actions.inert = false), 1000);
    reconcile(parts.actions, actions.filter(Boolean), "action", ([name]) => name, (button, [name, act, style]) => {
      setText(button, name);
      button.className = style ?? "";
      button.onclick = async () => {
        if (button.isBusy) return;
        button.isBusy = true;
        if (await act()) parts.words.value = "";
        await load();
        button.isBusy = false;
      };
    });
  }

  drawOptions(parts.state, Object.values(LANES).flat().map((state) => [state, label(state)]));
  parts.state.onchange = () => move(item, parts.state.value).then(() => load());
  parts.close.onclick = close;
  parts.edit.onclick = () => edit(item);
  view.hidden = true;
  panel.replaceChildren(view);
  load();
  return { load, drawLive: () => item && drawHolder(parts, item) };
}
