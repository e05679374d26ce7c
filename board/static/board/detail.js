// The panel with everything about one session.
import { age } from "../ages.js";
import { call } from "../api.js";
import { fill, reconcile, setAttribute, toast } from "../dom.js";
import { roster } from "../live.js";
import { keyOf } from "../roster.js";
import { offerRenaming } from "./rename.js";
import { drawState } from "./rows.js";
import { joined, plural, reasonOf } from "./words.js";

const REDRAW_AFTER = 10;
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;

function factsOf(row) {
  const { active_pr: pr, tokens, handoff } = row;
  return Object.entries({
    [row.type === "parked" ? "Reason" : "Waits for"]: reasonOf(row),
    Goal: row.goal !== row.name && row.goal,
    Step: row.current_step,
    Posted: row.narrative_updated_at && `${age(row.narrative_updated_at)} ago`,
    Activity: row.activity,
    Title: row.title !== row.name && row.title,
    "Last prompt": row.last_prompt,
    Claims: row.claims.join(", "),
    Repo: row.repo_id ?? row.repo,
    Branch: row.active_branch,
    "Pull request": pr && joined(`#${pr.number}`, pr.title, pr.state?.toLowerCase()),
    Agent: joined(row.agent, row.machine),
    Owner: roster.team && row.owner,
    Folder: row.path ?? handoff?.path,
    Work: handoff && joined(
      handoff.dirty && plural(handoff.dirty, "uncommitted file"),
      handoff.unpushed && plural(handoff.unpushed, "unpushed commit"),
      handoff.ref && "carried to the remote"),
    Tokens: tokens && `${compact(tokens.input)} in · ${compact(tokens.output)} out · ${compact(tokens.cache_read + tokens.cache_write)} cached`,
    Session: row.session_id,
  }).filter(([, value]) => value);
}

function listsOf(row) {
  const shared = new Set(row.overlaps.flatMap((overlap) => overlap.files));
  const files = row.files.map((path) => [path, shared.has(path) ? "overlaps" : ""]);
  if (row.files_omitted) files.push(["…", `and ${row.files_omitted} more`]);
  return Object.entries({
    Subagents: row.subagents.map(({ label, started_at }) => [label, age(started_at)]),
    "Changed files": files,
    Worktrees: row.worktrees.map(({ path, branch, pr }) => [path, joined(branch, pr && `#${pr.number}`)]),
  }).filter(([, entries]) => entries.length);
}

export function drawDetail(panel, row, close) {
  panel.hidden = !row;
  reconcile(panel, row ? [row] : [], "detail", keyOf, (element) => {
    const { facts, lists, buttons, timeline, dismiss } = element.parts;
    // Its ages are plain text, so it is drawn again now and then even if the row is the same.
    if (element.row === row && roster.now() - element.drawnAt < REDRAW_AFTER) return;
    Object.assign(element, { row, drawnAt: roster.now() });
    drawState(element, row.state, row.state_since, row.owner);
    fill(element, { title: row.name });
    reconcile(facts, factsOf(row), "fact", ([name]) => name, (fact, [name, value]) => fill(fact, { name, value }));
    reconcile(lists, listsOf(row), "listing", ([title]) => title, (listing, [title, entries]) => {
      fill(listing, { title });
      setAttribute(listing, "data-kind", title);
      reconcile(listing.parts.list, entries.entries(), "entry", ([index]) => index, (entry, [, [text, note]]) => fill(entry, { text, note }));
    });
    const session = row.handoff?.session_id ?? row.parent_session_id ?? row.session_id;
    setAttribute(timeline, "href", `?${new URLSearchParams({ view: "timeline", session })}`);
    buttons.hidden = row.owner !== roster.owner;
    offerRenaming(element.parts, row);
    element.parts.close.onclick = close;
    dismiss.onclick = () => {
      const loses = row.type === "parked" || row.claims.length;
      if (loses && !confirm("Dismiss this row? Its goal and claims go with it.")) return;
      call("DELETE", `/sessions/${encodeURIComponent(row.session_id)}`).then(close, (error) => toast(error.message));
    };
  });
}
