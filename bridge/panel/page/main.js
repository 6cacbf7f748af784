// Keeping in touch with the daemon, and the keys.
import { byId } from "./dom.js";
import "./history.js";
import * as source from "./source.js";
import * as status from "./status.js";
import * as takes from "./takes.js";

const MOVES = {
  ArrowLeft: () => takes.step(-1), ArrowRight: () => takes.step(1),
  ArrowUp: () => takes.stepWithin(-1), ArrowDown: () => takes.stepWithin(1),
  Escape: status.cancelFirst,
};

let events, progress;

function showLink(text, kind) {
  Object.assign(byId("link"), { textContent: text, className: `quiet ${kind}` });
}

function hear(state) {
  showLink(state.daw?.title ?? "No DAW", state.daw ? "live" : "");
  status.show(state);
  source.follow(state);
  const now = JSON.stringify(state.jobs.filter((job) => job.stages).map((job) => [job.id, job.stages]));
  if (now !== progress) takes.refresh();
  progress = now;
}

// A browser keeps only six connections to one address, so tabs that are out of sight give theirs up.
function connect() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource(`events?mode=${source.mode()}`);
  events.onmessage = ({ data }) => hear(JSON.parse(data));
  events.onerror = () => {
    progress = undefined;
    showLink("No daemon", "lost");
    status.show({ jobs: [], downloads: [] });
  };
}

// A key does what the control that is marked with it does, if that can be seen.
function press(event) {
  const { key, target } = event, isTyping = target.matches("input, textarea, select");
  if (event.altKey || event.ctrlKey || event.metaKey || document.querySelector("dialog[open], :popover-open")) return;
  if (isTyping) return key === "Escape" && (target.closest("li")?.firstChild.focus(), target.blur());
  if (key === "Enter" && target.matches("summary, button:not(.chosen > .roll)")) return;
  const marked = [...document.querySelectorAll("[data-key]")].find((each) =>
    each.dataset.key.toLowerCase() === key.toLowerCase() && each.checkVisibility());
  const use = marked && (() => (marked.matches("button") ? event.repeat || marked.click() : (marked.focus(), marked.select())));
  const action = MOVES[key] ?? use ?? (/^[1-9]$/.test(key) && (() => takes.chooseAt(key - 1)));
  if (!action) return;
  event.preventDefault();
  action();
}

addEventListener("keydown", press);
addEventListener("unhandledrejection", ({ reason }) => status.remark(reason.message, "error"));
addEventListener("error", ({ message }) => status.remark(message, "error"));
byId("show-keys").onclick = () => byId("keys").showModal();
addEventListener("focus", connect); // the DAW follows the page that connected last
document.onvisibilitychange = connect;
source.onModeChange(connect);
source.use({});
connect();
