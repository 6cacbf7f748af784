// A line of a take as a piano roll, with its chords above and its words below.
import { svg } from "./dom.js";

const SIDE = 12, TOP = 24, WORDS = 26, GAP = 3; // pixels
const TALLEST = 96, THICKEST = 6; // pixels, of the notes together and of one

const ruler = document.createElement("canvas").getContext("2d");

// What all the lines of a take share, so that they can be compared by eye.
export function scaleOf(lines, width) {
  const pitches = lines.flatMap((line) => line.notes.map((note) => note.pitch));
  const highest = pitches.reduce((a, b) => Math.max(a, b)), keys = highest - pitches.reduce((a, b) => Math.min(a, b)) + 1;
  const longest = Math.max(...lines.map(({ notes }) => notes.at(-1).end - notes[0].start));
  return { width, highest, keys, key: Math.min(TALLEST / keys, THICKEST), pace: (width - 2 * SIDE) / longest };
}

// The seconds at the left and the right edge.
export function spanOf(line, { pace, width }) {
  const from = line.notes[0].start - SIDE / pace;
  return [from, from + width / pace];
}

export function roll(view, line, label, scale) {
  const { width, highest, keys, key, pace } = scale, [from, to] = spanOf(line, scale), height = keys * key;
  const x = (time) => (time - from) * pace, y = (pitch) => TOP + (highest - pitch) * key;
  const end = line.notes.at(-1).end, parts = [];
  for (let pitch = highest; pitch > highest - keys; pitch--) {
    if (![1, 3, 6, 8, 10].includes(pitch % 12)) parts.push(svg("rect", { class: "pitch", y: y(pitch), width, height: key }));
  }
  for (const { start } of view.bars.filter((bar) => bar.start > from && bar.start < to)) {
    parts.push(svg("rect", { class: "barline", x: x(start), y: 6, width: 1, height: TOP + height - 6 }));
  }
  const sounding = view.chords.filter((chord, i) => chord.start < end && !(view.chords[i + 1]?.start <= from + 2 * SIDE / pace));
  const names = sounding.map(({ start, name }) => ({ text: name, class: "chord", x: Math.max(x(start) + 4, SIDE) }));
  parts.push(...spread(names, width - widthOf(label) - GAP, 16), svg("text", { class: "label", x: width - 8, y: 15 }, label));
  for (const { start, end, pitch, held } of line.notes) {
    const box = { x: x(start), y: y(pitch), width: Math.max((end - start) * pace - 1, 2), height: Math.max(key, 4), rx: 2 };
    parts.push(svg("rect", { class: held ? "note held" : "note", ...box }));
  }
  const sung = line.notes.filter((note) => note.sung && !note.held);
  const words = line.syllables.map(({ text, stressed }, i) => ({ text, class: stressed ? "stressed" : "", x: x(sung[i].start) }));
  parts.push(...spread(words, width - GAP, TOP + height + WORDS - 8));
  return svg("svg", { width, height: TOP + height + WORDS, "aria-hidden": true }, ...parts);
}

function widthOf(text) {
  ruler.font = `600 13px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

// Each text lies as near to its place as the others allow. If they cannot all fit, they are set narrower.
function spread(texts, room, y) {
  const natural = texts.map(({ text }) => widthOf(text) + GAP);
  const squeeze = Math.min((room - GAP) / natural.reduce((a, b) => a + b, 0), 1), widths = natural.map((w) => w * squeeze);
  const places = texts.map(({ x }) => x);
  for (let i = 1; i < places.length; i++) places[i] = Math.max(places[i], places[i - 1] + widths[i - 1]);
  for (let i = places.length - 1; i >= 0; i--) places[i] = Math.min(places[i], (places[i + 1] ?? room) - widths[i]);
  return texts.map(({ text, class: kind }, i) =>
    svg("text", { class: kind, transform: `translate(${places[i]} ${y}) scale(${squeeze} 1)` }, text));
}
