// The music that takes are made for: the DAW's selection, a dropped file, or that of an earlier job.
import { post, upload } from "./api.js";
import { byId, clock, html, onlyLatest } from "./dom.js";
import * as player from "./player.js";
import * as status from "./status.js";
import * as takes from "./takes.js";
import { RegionChooser, showCursor } from "./wave.js";

const HINTS = {
  draft: "Select some bars in your DAW, drop a MIDI or audio file here, or type chords under Melody and harmony.",
  edit: "Select an audio clip in your DAW, or drop a recording here.",
};
const KINDS = { vocal: "a vocal", accompaniment: "an accompaniment", mix: "a mix" };
const SETTLING = 350; // milliseconds for which a region must rest before it is listened to

const latest = onlyLatest(), chooser = new RegionChooser(regionChanged);
let source = {}, daw = null, span, thread, listening, timer, heard = "", modeChanged;

export const mode = () => document.documentElement.dataset.mode;
export const onModeChange = (listener) => (modeChanged = listener);

export function use(chosen, wanted = mode()) {
  source = chosen;
  if (wanted !== mode()) {
    document.documentElement.dataset.mode = wanted;
    for (const each of ["draft", "edit"]) byId(`mode-${each}`).ariaPressed = each === wanted;
    modeChanged();
  }
  return describe();
}

export function useAnew(chosen, wanted) {
  for (const box of document.querySelectorAll(".hears")) box.value = ""; // they were corrections of other music
  return use(chosen, wanted);
}

export const followDaw = () => useAnew(daw ? { daw: true } : {});

export function follow(state) {
  const before = JSON.stringify(daw);
  daw = state.daw;
  if (JSON.stringify(daw) !== before && !source.file && !source.job) {
    const isElsewhere = daw?.span && daw.span !== span;
    span = daw?.span || span;
    (isElsewhere ? useAnew : use)(daw ? { daw: true } : {});
  }
  const job = state.jobs.find(({ id }) => id === listening);
  if (job?.region || job?.error) {
    listening = undefined;
    if (byId("heard").value === heard) byId("heard").value = heard = job.region?.words ?? "";
    if (job.region) byId("facts").textContent += ` · taken for ${KINDS[job.region.source]}`;
  }
}

// Typed chords stand alone while nothing is selected in the DAW.
function music() {
  return source.daw && !daw?.mark && mode() === "draft" && byId("draft").elements.chords.value ? {} : source;
}

async function describe() {
  const corrections = [...document.querySelectorAll(".hears")].map((box) => [box.name, box.value]);
  const options = mode() === "draft" ? Object.fromEntries(corrections) : {};
  const isThere = music().daw ? daw.mark : source.file || source.job || options.chords;
  const problem = source.daw && daw.problem ? `${daw.title}: ${daw.problem}` : HINTS[mode()];
  if (isThere && !byId("hint").hidden) byId("hint").textContent = "Listening…";
  const asked = isThere ? post("source", { ...music(), command: mode(), options }) : Promise.reject(new Error(problem));
  const view = await latest(asked.catch((error) => ({ problem: error.message })));
  byId("hint").hidden = !view.problem;
  byId("hint").textContent = view.problem ?? "";
  byId("title").textContent = view.title ?? "";
  byId("facts").textContent = "";
  byId("chart").replaceChildren(...(view.bars ?? []).map(cell));
  byId("audio").hidden = !view.peaks;
  if (view.bars) {
    const bars = `bars ${view.bars[0].number}–${view.bars.at(-1).number}`;
    byId("facts").textContent = [view.key, `${view.tempo} BPM`, view.meter, bars].join(" · ");
  }
  if (view.peaks) chooser.open(view);
  if (view.thread && view.thread !== thread) takes.openThread((thread = view.thread), !source.daw);
}

const cell = ({ number, section, chords }) => html("li", {}, html("small", {}, `${number} ${section ?? ""}`), chords);

function region() {
  const [start, end] = chooser.region.map((time) => time.toFixed(7));
  return { start, end };
}

function regionChanged() {
  byId("facts").textContent = chooser.region.map(clock).join(" to ");
  byId("heard").value = heard = "";
  clearTimeout(timer);
  if (listening) status.cancel(listening);
  listening = undefined;
  const options = { ...region(), source: byId("edit").elements.source.value };
  const own = (timer = setTimeout(async () => {
    const id = await status.start({ ...source, command: "listen", options });
    if (timer === own) listening = id;
    else status.cancel(id);
  }, SETTLING));
  if (player.owner() === "region") playRegion();
}

async function playRegion() {
  const start = chooser.region[0], body = { ...source, command: "edit", options: region(), mark: daw?.mark };
  takes.stop();
  player.play("region", await player.load("source/sound", body), start);
}

async function drop(file) {
  byId("hint").hidden = false;
  byId("hint").textContent = `Reading ${file.name}…`;
  try {
    const { file: name, audio } = await upload(file);
    useAnew({ file: name }, audio ? mode() : "draft");
  } catch (error) {
    describe();
    throw error;
  }
}

function submit(event) {
  event.preventDefault();
  const command = event.submitter.value, options = Object.fromEntries(new FormData(event.target));
  if (command === "words") {
    const { theme, rhyme, title, voice, takes } = options;
    return status.start({ ...source, command, options: { theme, rhyme, title, voice, takes } });
  }
  if (command === "draft" && options.lyrics_text.trim()) options.theme = options.title = "";
  if (command === "edit") {
    if (byId("audio").hidden) throw new Error(HINTS.edit);
    Object.assign(options, region(), byId("heard").value === heard ? {} : { heard: byId("heard").value });
  }
  return status.start({ ...music(), command, options });
}

for (const each of ["draft", "edit"]) {
  byId(`mode-${each}`).onclick = () => use(source, each);
  byId(each).onsubmit = submit;
}
for (const box of document.querySelectorAll(".hears")) box.onchange = describe;
byId("edit").elements.source.onchange = () => byId("audio").hidden || regionChanged();
byId("link").onclick = followDaw;
byId("choose").onclick = () => byId("chooser").click();
byId("chooser").onchange = ({ target }) => target.files[0] && drop(target.files[0]).finally(() => (target.value = ""));
byId("play-region").onclick = () => (player.owner() === "region" ? player.stop() : playRegion());
player.watch((owner, time) => {
  byId("play-region").ariaPressed = owner === "region";
  showCursor(byId("wave").lastElementChild, owner === "region" ? time : -1, chooser.view);
});

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  drop(event.dataTransfer.files[0]);
});
