// The takes of one thread: choosing among them, playing them, and what can be done with the chosen one.
import { check, get, post } from "./api.js";
import { byId, clock, html, onlyLatest } from "./dom.js";
import * as lines from "./lines.js";
import * as player from "./player.js";
import * as status from "./status.js";
import { draw, peaksOf, showCursor } from "./wave.js";

const FORMATS = {
  midi: ["MIDI, with the lyrics", "mid"], audio: ["Audio", "wav"], whole: ["The whole file, edited", "whole.wav"],
  preview: ["Audio over the accompaniment", "preview.wav"], text: ["The words", "txt"], picture: ["Picture", "svg"],
  musicxml: ["Lead sheet, as MusicXML", "musicxml"], lrc: ["Timed lyrics", "lrc"], ustx: ["OpenUtau", "ustx"],
  synthv: ["Synthesizer V", "synthv.mid"], vocaloid: ["VOCALOID", "vocaloid.mid"],
};
const MADE_BY = {
  draft: "A draft", words: "New words", redo: "Redone", vary: "A variation", continue: "Continued",
  harmony: "A harmony voice", compose: "Composed", edit: "An edit",
};
const AWAITED = { ".notes.mid": "no words yet", ".mid": "not sung" };
const SIDES = ["before", "after"], PACE = 100; // peaks a second

const latestHistory = onlyLatest(), latestView = onlyLatest(), latestSound = onlyLatest();
let threads = [], thread, chosen, view, side = "after", sideSpan, knownJobs, opening, wantsSound = false;

const pathOf = (take) => `takes/${take.job}/${take.number}`;
const place = () => thread.takes.findIndex((take) => pathOf(take) === pathOf(chosen));

// A job that is new to the page is gone to, whoever asked for it.
export async function refresh() {
  ({ threads } = await latestHistory(get("history")));
  const newest = threads[0]?.takes.at(-1).job, isFirst = !knownJobs, isNew = newest && !knownJobs?.has(newest);
  knownJobs = new Set(threads.flatMap((each) => each.takes.map((take) => take.job)));
  if (isNew && !lines.isBeingTyped()) {
    await open(threads[0], threads[0].takes.find((take) => take.job === newest));
    return isFirst || byId("lines").querySelector(".chosen") || byId("takes").scrollIntoView({ block: "nearest" });
  }
  const same = threads.find(({ id }) => id === thread?.id);
  return open(same, chosen && same?.takes.find((take) => pathOf(take) === pathOf(chosen)));
}

export async function openThread(id, orNone = true) {
  const found = threads.find((each) => each.id === id);
  if ((found || orNone) && id !== thread?.id) await open(found);
}

export const chooseAt = (index) => thread?.takes[index] && open(thread, thread.takes[index]);
export const step = (by) => thread && chooseAt(place() + by);
export const stepWithin = (by) => (view?.region ? chooseSide(SIDES[by > 0 ? 1 : 0]) : lines.step(by));

async function open(shown, take = shown?.takes.at(-1)) {
  const isSame = JSON.stringify(take) === JSON.stringify(chosen);
  if (shown?.id !== thread?.id) {
    lines.forget();
    stop();
  }
  [thread, chosen] = [shown, take];
  if (take) showTabs();
  if (isSame) return;
  opening = take ? get(pathOf(take)).then((facts) => ({ ...facts, take })) : Promise.resolve();
  view = await latestView(opening).catch((error) => {
    status.remark(error.message, "error");
    chosen = { ...take, stage: "" }; // so that choosing it tries again
  });
  byId("transport").hidden = !take;
  byId("no-takes").hidden = Boolean(take);
  byId("shown").hidden = !view;
  if (!view) return stop();
  showView();
  if (view.region) showSides();
  if (wantsSound) play();
  else if (soundOf(view)) player.load(soundOf(view));
}

function showTabs() {
  const tabs = byId("tabs"), hadFocus = tabs.contains(document.activeElement);
  tabs.replaceChildren(...thread.takes.map((take, index) => {
    const state = { class: take.stage === ".wav" ? "" : "unsung", "aria-pressed": index === place(), title: take.words };
    return html("button", { ...state, "aria-label": `Take ${index + 1}`, click: () => chooseAt(index) }, `${index + 1}`);
  }));
  const own = tabs.children[place()];
  tabs.scrollLeft = own.offsetLeft - tabs.offsetLeft - tabs.clientWidth / 2;
  if (hadFocus) own.focus();
}

function showView() {
  const { take, region, files } = view, isSettled = take.stage !== ".notes.mid";
  const facts = [MADE_BY[take.command], thread.title, region?.map(clock).join(" to "), AWAITED[take.stage]];
  byId("about").textContent = facts.filter(Boolean).join(" · ");
  byId("sides").hidden = !region;
  byId("sung").textContent = view.words ?? "";
  byId("play").disabled = !soundOf(view);
  for (const button of document.querySelectorAll(".for-notes")) Object.assign(button, { hidden: !!region, disabled: !isSettled });
  byId("send").disabled = byId("download").disabled = !isSettled;
  byId("formats").replaceChildren(...Object.keys(FORMATS).filter((kind) => files.includes(kind)).map((kind) =>
    html("button", { click: () => download(kind) }, FORMATS[kind][0])));
  lines.show(view, { rework, seek: play });
}

const soundOf = ({ take, region, sound }) => (region ? `${pathOf(take)}/${side}` : sound && `${pathOf(take)}/files/${sound}`);

// What is playing goes on until the new sound is ready, which then starts from the same moment.
async function play(from) {
  const { origin } = view;
  if (!soundOf(view)) return stop();
  wantsSound = true;
  const buffer = await latestSound(player.load(soundOf(view))).catch((error) => {
    stop();
    throw error;
  });
  player.play("take", buffer, origin, from ?? (player.owner() === "take" ? player.position() : lines.chosenStart() - 0.5));
}

export function stop() {
  wantsSound = false;
  latestSound(Promise.resolve());
  if (player.owner() === "take") player.stop();
}

async function showSides() {
  const shown = view, buffers = await Promise.all(SIDES.map((each) => player.load(`${pathOf(shown.take)}/${each}`)));
  if (shown !== view) return;
  sideSpan = [view.origin, view.origin + buffers[0].duration];
  SIDES.forEach((each, index) => {
    const region = view.region.map((time) => time - view.origin), canvas = byId(each).querySelector("canvas");
    draw(canvas, peaksOf(buffers[index], PACE), PACE, [0, buffers[0].duration], region);
    byId(each).ariaPressed = each === side;
  });
}

function chooseSide(wanted) {
  side = wanted;
  for (const each of SIDES) byId(each).ariaPressed = each === side;
  return play();
}

// A key may come before the take that was just chosen is shown, and it is that take which is meant.
async function meant() {
  await opening;
  await new Promise((resolve) => setTimeout(resolve));
  return view.take;
}

async function rework(command, options) {
  const { takes, style } = byId("draft").elements, { job, number } = await meant();
  return status.start({ command, job, take: number, options: { takes: takes.value, style: style.value, ...options() } });
}

// It is asked for first, so that a failure is a message here rather than a broken file.
async function download(kind) {
  const href = `${pathOf(view.take)}/files/${kind}`, name = `take-${place() + 1}.${FORMATS[kind][1]}`;
  byId("formats").hidePopover();
  await check(href);
  html("a", { href, download: name }).click();
}

function unlockedLines() {
  if (!lines.unlocked().length) throw new Error("Every line is locked; unlock one first.");
  return { lines: lines.unlocked().join(",") };
}

byId("play").onclick = () => (wantsSound ? stop() : view && play());
byId("redo-unlocked").onclick = () => rework("redo", unlockedLines);
byId("vary").onclick = () => rework("vary", unlockedLines);
byId("continue").onclick = () => rework("continue", () => ({}));
byId("send").onclick = async () => post(`${pathOf(await meant())}/send`);
for (const each of SIDES) byId(each).onclick = () => chooseSide(each);
addEventListener("resize", () => view?.region && showSides());
player.watch((owner, time) => {
  const own = owner === "take" ? time : -Infinity;
  byId("play").ariaPressed = owner === "take";
  lines.moveCursor(own);
  if (sideSpan) SIDES.forEach((each) => showCursor(byId(each).querySelector(".cursor"), each === side ? own : -1, sideSpan));
});
