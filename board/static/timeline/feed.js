// Keeping up with one timeline. Its stream only says when to ask for more.
import { call } from "../api.js";
import { events } from "../connection.js";

const SILENCE = 20_000;
const CHECK_EVERY = 1000;

/** Calls `tell(page, afresh)`, with no page if there is no timeline. Returns a function that stops. */
export function follow(id, tell) {
  const path = `/sessions/${encodeURIComponent(id)}/timeline`;
  let stream, epoch, busy, due;
  let after = 0, heardAt = 0;

  async function fetchPage() {
    const page = await call("GET", `${path}?after=${after}&limit=5000`);
    const replaced = after > 0 && page.epoch !== epoch;
    if (!replaced) tell(page, after === 0);
    epoch = page.epoch;
    after = replaced ? 0 : page.next;
    due ||= replaced || page.more;
  }

  async function refresh() {
    due = true;
    if (busy) return;
    busy = true;
    while (due) {
      due = false;
      await fetchPage().catch((error) => {
        if (error.status === 404) tell();
        else heardAt = 0;
      });
    }
    busy = false;
  }

  async function listen() {
    stream = new AbortController();
    try {
      const response = await fetch(`${path}/stream`, { signal: stream.signal });
      for await (const _ of events(response.body)) {
        heardAt = Date.now();
        refresh();
      }
    } catch {
      // The next check connects again.
    }
    stream = null;
    heardAt = 0;
  }

  // A browser has six connections to a host, so a hidden tab holds none.
  function check() {
    if (document.hidden) return stream?.abort();
    if (!stream) listen();
    if (Date.now() - heardAt > SILENCE) refresh();
  }

  const timer = setInterval(check, CHECK_EVERY);
  document.addEventListener("visibilitychange", check);
  check();
  return () => {
    clearInterval(timer);
    document.removeEventListener("visibilitychange", check);
    stream?.abort();
  };
}
