// The shell: who is looking, at which view, and whether it is live.
import { setAttribute, setText, toast } from "./dom.js";
import { listen, start } from "./live.js";
import { param } from "./location.js";
import { identify, me, showSignIn, showSignedOut } from "./signin.js";
import "./settings.js";

const VIEWS = ["board", "items", "timeline"];
const LIVENESS = {
  live: ["Live"],
  polling: ["Polling", "Something between you and the board buffers its stream, so this page asks every few seconds."],
  away: ["Not live", "The board cannot be reached. This is how it last looked, and the page keeps trying."],
};
const container = document.getElementById("view");
let unmount, navigation = 0;

function loadStyle(href) {
  if (document.querySelector(`link[href="${href}"]`)) return;
  const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href });
  return new Promise((resolve) => (document.head.appendChild(link).onload = link.onerror = resolve));
}

function leaveView() {
  unmount?.();
  unmount = null;
  container.replaceChildren();
}

async function showView() {
  const name = VIEWS.includes(param("view")) ? param("view") : "board";
  const mine = ++navigation;
  try {
    const [view] = await Promise.all([import(`./${name}/index.js`), loadStyle(`/static/${name}/style.css`)]);
    if (mine !== navigation) return;
    leaveView();
    for (const tab of document.querySelectorAll("nav [data-view]")) {
      setAttribute(tab, "aria-current", tab.dataset.view === name && "page");
    }
    unmount = view.mount(container);
  } catch (error) {
    toast("That view could not be loaded. Reload the page.");
    throw error;
  }
}

function showLiveness(liveness) {
  const [word, explanation] = LIVENESS[liveness];
  const outage = document.getElementById("outage");
  document.body.dataset.liveness = liveness;
  setText(document.getElementById("liveness"), word);
  setText(outage, explanation);
  outage.hidden = !explanation;
}

function signedOut() {
  navigation++;
  leaveView();
  removeEventListener("popstate", showView);
  document.querySelector("dialog[open]")?.close();
  document.getElementById("outage").hidden = true;
  delete document.body.dataset.signedIn;
}

function signedIn() {
  if ("signedIn" in document.body.dataset) return;
  document.body.dataset.signedIn = "";
  addEventListener("popstate", showView);
  showView();
}

async function begin() {
  let problem;
  try {
    problem = await identify();
  } catch {
    showLiveness("away");
    return setTimeout(begin, 2000);
  }
  if (!me) {
    signedOut();
    return showSignIn(container, problem);
  }
  if (problem) toast(`${problem.message} · You are still signed in as ${me.owner}.`);
  listen((event, liveness) => {
    if (event !== "liveness") return;
    if (liveness === "denied") {
      signedOut();
      return showSignedOut(container);
    }
    showLiveness(liveness);
    if (liveness !== "away") signedIn();
  });
  setText(document.getElementById("owner"), `Signed in as ${me.owner}`);
  signedIn();
  start(me.owner);
}

// An invite that is pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => location.hash && location.reload());
begin();
