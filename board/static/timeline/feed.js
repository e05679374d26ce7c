import { call } from "../api.js";
import { events } from "../connection.js";

const SILENCE = 20_000;

/** Calls `tell(page, afresh)`, with no page if there is no timeline. */
export function follow(id, tell) {
  const path = `/sessions/${encodeURIComponent(id)}/timeline`;
  let stream, epoch, busy, due, after = 0, heardAt = 0;

  async function refresh() {
    due = true;
    if (busy) return;
    busy = true;
    try {
      while (due) {
        due = false;
        const page = await call("GET", `${path}?after=${after}&limit=5000`);
        const stale = after && page.epoch !== epoch;
        if (!stale) tell(page, !after);
        [epoch, after] = [page.epoch, stale ? 0 : page.next];
        due ||= stale || page.more;
      }
    } catch (error) {
      if (error.status === 404 && !due) tell();
      else heardAt = 0;
    }
    busy = false;
  }

  async function listen() {
    const { signal } = (stream = new AbortController());
    try {
      for await (const _ of events((await fetch(`${path}/stream`, { signal })).body)) {
        heardAt = Date.now();
        refresh();
      }
    } catch {
      // The next check connects again.
    }
    stream = heardAt = 0;
  }

  // A browser has six connections to a host, so a hidden tab holds none.
  function check() {
    if (document.hidden) return stream && stream.abort();
    if (!stream) listen();
    if (Date.now() - heardAt > SILENCE) refresh();
  }

  const timer = setInterval(check, 1000);
  check();
  return () => (clearInterval(timer), stream && stream.abort());
}
