// The board's sections. The server says which group each row is in, and in what order.
import { keyOf } from "../roster.js";
import { plural } from "./words.js";

/**
 * @typedef {{id: string, kind: string, title: string, aside: string}} Group
 * @typedef {{group: Group, order: string, needs_you: boolean, named_by: string, words: string}} View
 * @typedef {{owner: string, session_id: string}} Overlap
 * @typedef {{id: string, since: number, words: string}} Alert
 * @typedef {{key: string, title: string, aside?: string, entries: object[]}} Section
 * @typedef {object} Row
 * @property {string} owner
 * @property {string} session_id
 * @property {string | null} parent_session_id
 * @property {string} name
 * @property {number} state_since
 * @property {boolean} dormant
 * @property {string[]} files
 * @property {Overlap[]} overlaps
 * @property {View} view
 */

// Past this many, the list would push the sessions themselves off the screen.
const MAX_PAIRS = 6;
const MAX_FILTERED_PAIRS = 100;

/**
 * The sections that have entries, and how many rows can be folded away.
 * @param {{rows: Map<string, Row>, alerts: Map<string, Alert>}} roster
 * @param {string} query
 * @param {boolean} unfolded
 */
export function groupsOf(roster, query, unfolded) {
  const wanted = query.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = [...roster.rows.values()].filter((row) => matches(wanted, row.view.words, row.files));
  matching.sort(inOrder);
  const rows = query || unfolded ? matching : matching.filter((row) => !row.dormant);
  const alerts = [...roster.alerts.values()].filter((alert) => matches(wanted, alert.words, []));
  const sections = [
    needsYou(rows, alerts),
    overlaps(rows, roster.rows, query ? MAX_FILTERED_PAIRS : MAX_PAIRS),
    ...byGroup(rows),
  ];
  return {
    groups: sections.filter((section) => section.entries.length),
    dormant: matching.filter((row) => row.dormant).length,
  };
}

/**
 * Whether each word of the filter is among the words or in a path.
 * @param {string[]} wanted
 * @param {string} words
 * @param {string[]} paths
 */
function matches(wanted, words, paths) {
  return wanted.every((word) => words.includes(word) || paths.some((path) => path.toLowerCase().includes(word)));
}

/**
 * @param {Row} first
 * @param {Row} second
 */
function inOrder(first, second) {
  return first.view.order < second.view.order ? -1 : 1;
}

/**
 * Whatever waits on the viewer, with the longest wait first.
 * @param {Row[]} rows
 * @param {Alert[]} alerts
 * @returns {Section}
 */
function needsYou(rows, alerts) {
  const asking = rows.filter((row) => row.view.needs_you);
  const entries = [
    ...asking.map((row) => ({ key: keyOf(row), row, showRepo: true, since: row.state_since })),
    ...alerts.map((alert) => ({ key: alert.id, alert, since: alert.since })),
  ];
  entries.sort((first, second) => first.since - second.since || (first.key < second.key ? -1 : 1));
  return { key: "urgent", title: "Needs you", entries };
}

/**
 * @param {Row[]} rows
 * @param {Map<string, Row>} everyone
 * @param {number} limit
 * @returns {Section}
 */
function overlaps(rows, everyone, limit) {
  const pairs = new Map();
  for (const row of rows) {
    for (const overlap of row.overlaps) {
      const other = everyone.get(keyOf(overlap));
      if (!other) continue;
      const [first, second] = [row, other].sort(inOrder);
      const key = `${keyOf(first)}\n${keyOf(second)}`;
      if (!pairs.has(key)) pairs.set(key, { key, first, second, overlap });
    }
  }
  const aside = pairs.size > limit ? `${limit} of ${plural(pairs.size, "pair")}` : "";
  return { key: "overlaps", title: "Overlaps", aside, entries: [...pairs.values()].slice(0, limit) };
}

/**
 * @param {Row[]} rows
 * @returns {Iterable<Section>}
 */
function byGroup(rows) {
  const sections = new Map();
  const groupIds = new Map();
  for (const row of rows) {
    const { id, kind, title, aside } = row.view.group;
    if (!sections.has(id)) sections.set(id, { key: id, title, aside, entries: [] });
    const parent = keyOf({ owner: row.owner, session_id: row.parent_session_id ?? "" });
    const isChild = groupIds.get(parent) === id;
    sections.get(id).entries.push({ key: keyOf(row), row, isChild, showRepo: kind !== "repo" });
    groupIds.set(keyOf(row), id);
  }
  return sections.values();
}
