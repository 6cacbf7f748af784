// The lines of the take that is shown, and the tools of the chosen one.
import { post } from "./api.js";
import { byId, counted, html, onlyLatest } from "./dom.js";
import { roll, scaleOf, spanOf } from "./roll.js";
import { showCursor } from "./wave.js";

const list = byId("lines"), latest = onlyLatest();
// A lock is on the line itself, so it shows in every take that has that line.
const locks = new Set(), identity = (line) => JSON.stringify([line.text, line.notes]);
let view, scale, rework, seek, chosen = -1;

export const unlocked = () => view.lines.flatMap((line, index) => (locks.has(identity(line)) ? [] : [index + 1]));
export const chosenStart = () => view?.lines?.[chosen]?.notes[0].start;

// `rework` is given a command and a function for its options, and `seek` a second of the song.
export function show(shown, actions) {
  const hadFocus = list.contains(document.activeElement), wasTyping = isBeingTyped(), typed = list.querySelector(".typed input");
  const isSameTake = view?.take.job === shown.take.job && view.take.number === shown.take.number;
  ({ rework, seek } = actions);
  view = shown;
  list.replaceChildren(...(view.lines ?? []).map(item));
  drawRolls();
  choose(Math.min(chosen, list.children.length - 1), hadFocus);
  // A take is shown again as its words and its voice arrive. Typing must go on, or its letters would act as keys.
  const box = list.querySelector("input");
  if (box && typed && isSameTake) Object.assign(box, { value: typed.value }).oninput();
  if (wasTyping) box?.focus();
}

export const step = (by) => view?.lines && choose(Math.min(Math.max(chosen + by, 0), view.lines.length - 1), true);
export const forget = () => (chosen = -1);
export const isBeingTyped = () => document.activeElement.matches("#lines input");

export function moveCursor(time) {
  const lines = view?.lines ?? [], current = Math.max(lines.findLastIndex((line) => spanOf(line, scale)[0] <= time), 0);
  lines.forEach((line, index) =>
    showCursor(list.children[index].querySelector(".cursor"), index === current ? time : -1, spanOf(line, scale)));
}

function item(line, index) {
  const name = `Line ${index + 1}: ${line.text || "no words"}`;
  const button = html("button", { class: "roll", "aria-label": name, click: () => choose(index, true) });
  button.ondblclick = () => seek(spanOf(line, scale)[0]);
  return html("li", {}, button);
}

function drawRolls() {
  if (!view?.lines || !list.clientWidth) return;
  scale = scaleOf(view.lines, list.clientWidth - 2);
  view.lines.forEach((line, index) => {
    const isLocked = locks.has(identity(line)), opens = line.section !== view.lines[index - 1]?.section;
    const label = [opens && line.section, isLocked && "locked"].filter(Boolean).join(" · ");
    list.children[index].classList.toggle("locked", isLocked);
    const cursor = html("span", { class: "cursor", hidden: "" });
    list.children[index].firstChild.replaceChildren(roll(view, line, label, scale), cursor);
  });
}

function choose(index, withFocus) {
  const own = list.children[(chosen = index)];
  if (own?.classList.contains("chosen")) return;
  list.querySelector(".tools")?.remove();
  for (const each of list.children) each.classList.toggle("chosen", each === own);
  own?.append(tools(view.lines[index], index + 1));
  if (withFocus) own?.firstChild.focus();
}

function tools(line, number) {
  const form = byId("line-tools").content.firstElementChild.cloneNode(true), { text, lock } = form.elements;
  const isTyped = () => Boolean(text.value.trim()) && text.value !== line.text;
  const showLock = () => {
    const isLocked = (lock.ariaPressed = locks.has(identity(line)));
    for (const button of form.querySelectorAll(".when-kept [value]")) button.disabled = isLocked;
  };
  const redo = (change) => {
    const lyrics_text = isTyped() ? text.value : "";
    form.classList.remove("typed");
    form.previousSibling.focus();
    const takes = lyrics_text && change === "words" ? { takes: 1 } : {}; // they would all be the same
    rework("redo", () => ({ lines: number, change, lyrics_text, ...takes }));
  };
  text.value = line.text;
  text.oninput = async () => {
    form.classList.toggle("typed", isTyped());
    showMeter(form, line, await latest(post("syllables", { text: text.value })));
  };
  text.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (isTyped()) redo("words");
  };
  lock.onclick = () => {
    if (!locks.delete(identity(line))) locks.add(identity(line));
    showLock();
    drawRolls();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    redo(event.submitter.value);
  };
  showLock();
  showMeter(form, line, line.syllables);
  return form;
}

function showMeter(form, line, syllables) {
  const wanted = line.notes.filter((note) => !note.held).length, count = form.querySelector("output");
  const marks = syllables.map(({ text, stressed }) => html(stressed ? "b" : "span", {}, text));
  form.querySelector(".stresses").replaceChildren(...marks);
  count.classList.toggle("misfit", syllables.length !== wanted);
  count.textContent = counted(syllables.length, "syllable") + (syllables.length === wanted ? "" : ` for ${wanted}`);
}

let drawnWidth;
new ResizeObserver(() => {
  if (drawnWidth !== (drawnWidth = list.clientWidth)) requestAnimationFrame(drawRolls);
}).observe(list);
