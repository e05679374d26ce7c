// Telling a person who is not looking: the tab's title and icon, a notification and a sound.
import { listen, roster } from "./live.js";
import { keyOf } from "./roster.js";

const icon = document.querySelector("link[rel=icon]");
const plainIcon = icon.href;
let needy = null;
let audio;

function badge(count) {
  const text = `<text x="16" y="24" fill="#fff" font-family="sans-serif" font-size="22" font-weight="700" text-anchor="middle">${count > 9 ? "9+" : count}</text>`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#d92d2d"/>${text}</svg>`;
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

export function chime() {
  audio ??= new AudioContext();
  audio.resume();
  const tone = new OscillatorNode(audio, { frequency: 660 });
  const volume = new GainNode(audio, { gain: 0.15 });
  tone.frequency.setValueAtTime(880, audio.currentTime + 0.12);
  volume.gain.exponentialRampToValueAtTime(0.001, audio.currentTime + 0.5);
  tone.connect(volume).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.5);
}

function announce(tag, { repo, waiting_for, goal, id, title }) {
  if (!localStorage.desktop || globalThis.Notification?.permission !== "granted") return;
  const body = [waiting_for, id ? title : goal].filter(Boolean).join(" · ");
  new Notification(`${repo} needs you`, { body, tag, icon: plainIcon }).onclick = () => focus();
}

// Not on a timer or a frame: a background tab gets few of the first and none of the second.
listen((event, _, leading) => {
  if (roster.owner === null || event === "ping") return;
  const before = needy;
  needy = new Map(roster.alerts);
  for (const row of roster.rows.values()) if (row.view.needs_you) needy.set(keyOf(row), row);
  const count = roster.liveness === "denied" ? 0 : roster.counts.needs_you;
  const title = `${count ? `(${count}) ` : ""}standup${roster.liveness === "away" ? " · not live" : ""}`;
  if (title !== document.title) {
    document.title = title;
    icon.href = count ? badge(count) : plainIcon;
  }
  const fresh = before && leading ? [...needy].filter(([key]) => !before.has(key)) : [];
  if (fresh.length && localStorage.sound) chime();
  for (const [key, subject] of fresh.slice(0, 3)) announce(key, subject);
});
