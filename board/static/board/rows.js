// Drawing the entries of a group: sessions, alerts and pairs.
import { showAge } from "../ages.js";
import { fill, reconcile, setAttribute, setText, showCommand } from "../dom.js";
import { roster } from "../live.js";
import { keyOf } from "../roster.js";
import { STATES, isStale, joined, plural, reasonOf, resumeCommand, sentence, whoOf } from "./words.js";

export const templateOf = (entry) => (entry.overlap ? "pair" : "row");

export function drawEntry(element, entry, selected) {
  const { row, alert, overlap, first, second, isChild } = entry;
  const inputs = [row, alert, first, second, isChild, row && isStale(row), entry.key === selected];
  if (element.inputs?.every((input, index) => input === inputs[index])) return;
  element.inputs = inputs;
  if (overlap) drawPair(element, entry);
  else if (alert) drawAlert(element, alert);
  else drawRow(element, entry, entry.key === selected);
}

export function drawState(element, state, since, owner = roster.owner) {
  setAttribute(element.parts.state.parentElement, "data-tone", state);
  setText(element.parts.state, owner === roster.owner ? STATES[state] : STATES[state].replace("Your", "Their").replace("you", "them"));
  showAge(element.parts.age, since);
}

function drawRow(element, { key, row, isChild, showRepo }, isSelected) {
  const { open, chips, subagents, resume, pr } = element.parts;
  const announcesClaim = row.claims.includes(row.current_step?.replace(/^CLAIMED: */, ""));
  drawState(element, row.state, row.state_since, row.owner);
  fill(element, {
    open: row.name,
    reason: reasonOf(row),
    step: announcesClaim ? "" : row.current_step,
    activity: row.state === "needs_you" && row.waiting_for?.endsWith(row.activity) ? "" : row.activity,
    branch: row.active_branch,
    pr: row.active_pr && `#${row.active_pr.number}`,
    who: joined(showRepo && row.repo, whoOf(row)),
  });
  setAttribute(open, "data-key", key);
  setAttribute(pr, "href", row.active_pr?.url);
  setAttribute(pr, "title", row.active_pr?.title);
  setAttribute(element, "aria-current", isSelected);
  element.classList.toggle("nested", Boolean(isChild));
  element.classList.toggle("stale", isStale(row));
  element.classList.toggle("untitled", ["branch", "repo"].includes(row.view.named_by));
  drawChips(chips, [...some(row.claims, 2).map((text) => [text, "claim"]), ...(row.overlaps.length ? [["overlap", "overlap"]] : [])]);
  const labels = some(row.subagents.map((subagent) => subagent.label), 4);
  reconcile(subagents, labels.entries(), "subagent", ([index]) => index, (label, [, text]) => setText(label, text));
  resume.hidden = row.type !== "parked";
  if (!resume.hidden) showCommand(resume, resumeCommand(row));
}

function drawAlert(element, alert) {
  drawState(element, "needs_you", alert.since);
  fill(element, { open: alert.title, reason: sentence(alert.waiting_for), who: joined(alert.repo, "item") });
  element.parts.open.dataset.link = alert.link;
}

function drawPair(element, { first, second, overlap }) {
  const where = (row) => joined(row.active_branch, whoOf(row));
  fill(element, { first: first.name, second: second.name, firstWhere: where(first), secondWhere: where(second) });
  element.parts.first.dataset.key = keyOf(first);
  element.parts.second.dataset.key = keyOf(second);
  const files = overlap.files.slice(0, 2);
  const rest = overlap.file_count - files.length;
  const texts = [overlap.same_worktree && "Same worktree", ...files, rest && `+${plural(rest, "file")}`];
  drawChips(element.parts.files, texts.filter(Boolean).map((text) => [text, "overlap"]));
}

function drawChips(parent, chips) {
  reconcile(parent, chips, "chip", String, (chip, [text, tone]) => {
    setText(chip, text);
    setAttribute(chip, "data-tone", tone);
  });
}

const some = (texts, most) => (texts.length > most + 1 ? [...texts.slice(0, most), `+${texts.length - most}`] : texts);
