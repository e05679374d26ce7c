// What goes where: who needs you, who is about to collide, who does what, what is parked.
import { keyOf } from "../roster.js";
import { STATES, plural } from "./words.js";

// Past this many, the list would push the sessions themselves off the screen.
const MAX_PAIRS = 6;
const haystacks = new WeakMap();

/** Every word must match. `is:` takes a state or `overlap`. */
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (row) => words.every((word) => haystackOf(row).includes(word));
}

function haystackOf(row) {
  if (!haystacks.has(row)) {
    const facts = [
      ...["repo", "repo_id", "machine", "owner", "agent", "session_id", "active_branch"].map((name) => row[name]),
      ...["goal", "current_step", "title", "last_prompt", "waiting_for"].map((name) => row[name]),
      ...(row.claims ?? []),
      ...(row.files ?? []),
      row.active_pr && `#${row.active_pr.number}`,
      `is:${row.state ?? "needs_you"} ${STATES[row.state] ?? ""}`,
      row.overlaps?.length ? "is:overlap" : "",
    ];
    haystacks.set(row, facts.join(" ").toLowerCase());
  }
  return haystacks.get(row);
}

const compare = (a, b) => (a < b ? -1 : +(a > b));
// By when they began and not by state, so that no row moves while someone reaches for it.
const byStart = (a, b) => a.started_at - b.started_at || compare(a.session_id, b.session_id);

function nested(rows, showRepo) {
  const left = new Map(rows.map((row) => [keyOf(row), row]));
  const parentOf = (row) => keyOf({ owner: row.owner, session_id: row.parent_session_id ?? "" });
  const children = Map.groupBy(rows, parentOf);
  const entries = [];
  const place = (row, isChild) => {
    if (!left.delete(keyOf(row))) return;
    entries.push({ key: keyOf(row), row, isChild, showRepo });
    for (const child of children.get(keyOf(row)) ?? []) place(child, true);
  };
  // The second pass is for rows that are each other's parents.
  for (const row of [...rows.filter((row) => !left.has(parentOf(row))), ...rows]) place(row, false);
  return entries;
}

function pairsOf(rows, everyone) {
  const pairs = new Map();
  for (const row of rows) {
    for (const overlap of row.overlaps) {
      const other = everyone.get(keyOf(overlap));
      if (!other) continue;
      const [first, second] = byStart(row, other) <= 0 ? [row, other] : [other, row];
      const key = `${keyOf(first)}\n${keyOf(second)}`;
      if (!pairs.has(key)) pairs.set(key, { key, first, second, overlap });
    }
  }
  return [...pairs.values()];
}

export function countsOf(roster) {
  const rows = [...roster.rows.values()];
  const counts = {};
  for (const { state, type } of rows) if (type === "agent" || type === state) counts[state] = (counts[state] ?? 0) + 1;
  const needs_you = rows.filter(roster.needsMe).length + roster.alerts.size;
  const your_turn = rows.filter((row) => row.type === "agent" && row.state === "your_turn" && row.owner === roster.owner).length;
  return { ...counts, needs_you, your_turn, overlap: pairsOf(rows, roster.rows).length };
}

export function groupsOf(roster, query, unfolded) {
  const matches = matcher(query);
  const matching = [...roster.rows.values()].filter(matches).sort(byStart);
  const rows = query || unfolded ? matching : matching.filter((row) => !row.dormant);
  const urgent = [
    ...rows.filter(roster.needsMe).map((row) => ({ key: keyOf(row), row, showRepo: true, since: row.state_since })),
    ...[...roster.alerts.values()].filter(matches).map((alert) => ({ key: alert.id, alert, since: alert.since })),
  ].sort((a, b) => a.since - b.since);
  const pairs = pairsOf(rows, roster.rows);
  const shownPairs = pairs.slice(0, query ? 100 : MAX_PAIRS);
  const { agent = [], parked = [], other = [] } = Object.groupBy(rows, ({ type }) =>
    type === "agent" || type === "parked" ? type : "other");

  // A row with no identity joins the repo of its name.
  const identities = new Map(agent.filter((row) => row.repo_id).map((row) => [row.repo, row.repo_id]));
  const repos = [...Map.groupBy(agent, (row) => row.repo_id ?? identities.get(row.repo) ?? row.repo)]
    .map(([id, members]) => ({ key: `repo ${id}`, title: members[0].repo, aside: id === members[0].repo ? "" : id, entries: nested(members, false) }))
    .sort((a, b) => compare(a.title, b.title) || compare(a.key, b.key));

  const more = shownPairs.length < pairs.length ? `${shownPairs.length} of ${plural(pairs.length, "pair")}` : "";
  const groups = [
    { key: "urgent", title: "Needs you", entries: urgent },
    { key: "overlaps", title: "Overlaps", aside: more, entries: shownPairs },
    ...repos,
    { key: "parked", title: "Parked", entries: nested(parked, true) },
    { key: "other", title: "Done and runners", entries: nested(other, true) },
  ];
  return { groups: groups.filter((group) => group.entries.length), dormant: matching.filter((row) => row.dormant).length };
}
