// This tab's copy of the board, and the events that change it.
import { Roster } from "./roster.js";

export const roster = new Roster();
const listeners = new Set();

/** Calls `listener(event, data, leading)` after each event. Returns a function that stops that. */
export function listen(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function tell(event, data, leading = true) {
  roster.apply(event, data);
  for (const listener of listeners) listener(event, data, leading);
}

export async function start(owner) {
  if (!globalThis.SharedWorker) return (await import("./connection.js")).connect(tell);
  const { port } = new SharedWorker("/static/worker.js", { type: "module" });
  port.onmessage = ({ data }) => tell(...data);
  port.postMessage(owner);
  addEventListener("pagehide", () => port.postMessage(null));
  addEventListener("pageshow", (event) => event.persisted && port.postMessage(owner));
}
