import { call } from "./api.js";

const SILENCE = 40_000;
const PATIENCE = 3000;
const POLL_EVERY = 2000;
const MAX_BACKOFF = 5000;

/**
 * Keeps the stream up, and tells of its events and of `liveness`: live, polling, away or denied.
 * Returns a function that reconnects at once.
 */
export function connect(tell) {
  let attempt, liveness, failures = 0;

  function become(state) {
    if (state !== liveness) tell("liveness", (liveness = state));
  }

  async function open() {
    attempt?.abort();
    const current = (attempt = new AbortController());
    let watchdog, poller, flowing = false;
    const heard = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => current.abort(), SILENCE);
    };
    // A proxy that buffers lets plain requests through, and never a stream.
    const poll = async () => {
      const snapshot = await call("GET", "/snapshot").catch((error) => error);
      if (flowing || current.signal.aborted) return;
      if (snapshot instanceof Error) return become("away"), current.abort();
      tell("snapshot", snapshot);
      become("polling");
      poller = setTimeout(poll, POLL_EVERY);
    };
    heard();
    poller = setTimeout(poll, liveness === "polling" ? 0 : PATIENCE);
    try {
      const response = await fetch("/stream", { signal: current.signal, cache: "no-store" });
      if ([401, 403].includes(response.status)) return become("denied");
      if (!response.ok) throw new Error(response.statusText);
      for await (const [event, data] of events(response.body, heard)) {
        if (event === "denied") return become("denied");
        flowing = true;
        failures = 0;
        tell(event, data);
        become("live");
      }
    } catch {
      // Whatever broke it, the remedy is to connect again.
    } finally {
      clearTimeout(watchdog);
      clearTimeout(poller);
      current.abort();
    }
    if (attempt !== current) return;
    if (liveness !== "polling") become("away");
    const pause = Math.min(250 * 2 ** ++failures, MAX_BACKOFF) * (0.5 + Math.random() / 2);
    setTimeout(() => attempt === current && open(), pause);
  }

  open();
  return open;
}

/** The board's server-sent events. EventSource would hide a refusal's status and unknown events. */
export async function* events(body, heard = () => {}) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "", event;
  for (let chunk; !(chunk = await reader.read()).done; ) {
    heard();
    const lines = chunk.value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop();
    for (const line of lines) {
      if (line.startsWith("event: ")) event = line.slice(7);
      else if (line.startsWith("data: ")) yield [event, JSON.parse(line.slice(6))];
    }
  }
}
