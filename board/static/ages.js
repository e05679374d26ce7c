import { setText } from "./dom.js";
import { roster } from "./live.js";

const UNITS = [["d", 86400], ["h", 3600], ["m", 60], ["s", 1]];

export function age(since) {
  const seconds = roster.now() - since;
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? UNITS[3];
  return `${Math.max(Math.floor(seconds / length), 0)}${unit}`;
}

/** Shows an age in a <time> element, which then ticks by itself. */
export function showAge(element, since) {
  element.since = since;
  setText(element, age(since));
}

setInterval(() => {
  if (document.hidden) return;
  for (const time of document.querySelectorAll("time")) if (time.since) setText(time, age(time.since));
}, 1000);
