// This tab's copy of the board, and the events that change it.
import { Roster } from "./roster.js";

const WORKER_PATIENCE = 6000;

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

const connectAlone = async () => (await import("./connection.js")).connect(tell);

export function start(owner) {
  if (!globalThis.SharedWorker) return connectAlone();
  // A tab from before an upgrade keeps its old worker alive, which this one must not share.
  const worker = new SharedWorker("/static/worker.js", { type: "module", name: document.documentElement.dataset.version });
  const { port } = worker;
  // A worker that fails to start does not always say so.
  const doubt = setTimeout(giveUp, WORKER_PATIENCE);
  function giveUp() {
    clearTimeout(doubt);
    worker.onerror = null;
    port.postMessage(null);
    port.close();
    connectAlone();
  }
  worker.onerror = giveUp;
  port.onmessage = ({ data }) => {
    clearTimeout(doubt);
    tell(...data);
  };
  port.postMessage(owner);
  addEventListener("pagehide", () => port.postMessage(null));
  addEventListener("pageshow", (event) => event.persisted && port.postMessage(owner));
}
