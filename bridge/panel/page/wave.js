// Drawing a waveform, and dragging a region on one.
import { byId, clock } from "./dom.js";

const EDGE = 7; // pixels within which a press takes hold of a region's end
const SHORTEST = 0.1; // seconds

// `peaks` are heights from 0 to 255, `pace` of them to a second. The region is drawn in the colour of notes.
export function draw(canvas, peaks, pace, [from, to], [start, end]) {
  const scale = devicePixelRatio, step = Math.round(3 * scale), pen = canvas.getContext("2d");
  const width = (canvas.width = canvas.clientWidth * scale), height = (canvas.height = canvas.clientHeight * scale);
  const timeAt = (x) => from + ((to - from) * x) / width;
  for (let x = 0; x < width; x += step) {
    const first = Math.floor(timeAt(x) * pace), stop = Math.max(Math.floor(timeAt(x + step) * pace), first + 1);
    const bar = Math.max((peaks.subarray(first, stop).reduce((a, b) => Math.max(a, b), 0) / 255) * height * 0.86, scale);
    pen.fillStyle = timeAt(x) >= start && timeAt(x) < end ? "#f2b866" : "#596173";
    pen.fillRect(x, (height - bar) / 2, step - scale, bar);
  }
  return pen;
}

export function peaksOf(buffer, pace) {
  const samples = buffer.getChannelData(0), hop = Math.round(buffer.sampleRate / pace);
  const peaks = new Uint8ClampedArray(Math.ceil(samples.length / hop));
  samples.forEach((sample, index) => {
    const place = Math.floor(index / hop);
    peaks[place] = Math.max(peaks[place], 255 * Math.sqrt(Math.abs(sample)));
  });
  return new Uint8Array(peaks.buffer);
}

export function showCursor(cursor, time, [from, to]) {
  cursor.hidden = !(time >= from && time < to);
  cursor.style.left = `${(100 * (time - from)) / (to - from)}%`;
}

export class RegionChooser {
  region = [0, 0];
  view = [0, 1];
  #box = byId("wave");
  #sound;

  // `changed` is called once a change is complete.
  constructor(changed) {
    this.changed = changed;
    this.#box.onpointerdown = (event) => this.#drag(event);
    this.#box.onwheel = (event) => this.#wheel(event);
    byId("zoom-in").onclick = () => this.#zoom(0.5);
    byId("zoom-out").onclick = () => this.#zoom(2);
    byId("start").onchange = byId("end").onchange = (event) => this.#typed(event.target);
    new ResizeObserver(() => this.#sound && this.#draw()).observe(this.#box);
  }

  open({ peaks, pace, seconds, region, longest }) {
    this.#sound = { peaks: Uint8Array.from(atob(peaks), (letter) => letter.charCodeAt(0)), pace, seconds, longest };
    this.#choose(...(region ?? [0, Math.min(seconds, 8)]));
    const [start, end] = this.region, around = Math.max(end - start, 8);
    this.#show(...(region ? [start - around, end + around] : [0, Infinity]));
    this.changed();
  }

  // Past the end there is room to extend the song.
  get #limit() {
    return Math.max(this.#sound.seconds * 1.1, this.region[1]);
  }

  #choose(start, end) {
    start = Math.min(Math.max(start, 0), this.#sound.seconds);
    this.region = [start, Math.min(Math.max(end, start + SHORTEST), start + this.#sound.longest)];
    [byId("start").value, byId("end").value] = this.region.map((time) => time.toFixed(2));
  }

  #typed(box) {
    const [start, end] = this.region, time = box.valueAsNumber || 0;
    if (box.id === "start") this.#choose(time, time < end ? end : time + end - start);
    else this.#choose(start, time);
    this.#zoom(1);
    this.changed();
  }

  #timeAt(event) {
    const { left, width } = this.#box.getBoundingClientRect(), [from, to] = this.view;
    return from + ((to - from) * Math.min(Math.max(event.clientX - left, 0), width)) / width;
  }

  #drag(press) {
    const [start, end] = this.region, pressed = this.#timeAt(press);
    const near = (EDGE * (this.view[1] - this.view[0])) / this.#box.clientWidth;
    const anchor = Math.abs(pressed - start) < near ? end : Math.abs(pressed - end) < near ? start : pressed;
    const movesWhole = anchor === pressed && pressed > start && pressed < end;
    this.#box.setPointerCapture(press.pointerId);
    this.#box.onpointermove = (move) => {
      const time = this.#timeAt(move), shift = Math.max(time - pressed, -start);
      if (movesWhole) this.#choose(start + shift, end + shift);
      else this.#choose(Math.min(anchor, time), Math.max(anchor, time));
      this.#draw();
    };
    this.#box.onlostpointercapture = () => {
      this.#box.onpointermove = null;
      if (this.region[0] !== start || this.region[1] !== end) this.changed();
    };
  }

  #wheel(event) {
    event.preventDefault();
    const [from, to] = this.view, time = this.#timeAt(event), factor = Math.exp(event.deltaY / 400);
    const shift = (event.deltaX * (to - from)) / this.#box.clientWidth;
    this.#show(time - (time - from) * factor + shift, time + (to - time) * factor + shift);
  }

  #zoom(factor) {
    const middle = (this.region[0] + this.region[1]) / 2, half = (factor * (this.view[1] - this.view[0])) / 2;
    this.#show(middle - half, middle + half);
  }

  #show(from, to) {
    const length = Math.min(Math.max(to - from, 1), this.#limit), first = Math.min(Math.max(from, 0), this.#limit - length);
    this.view = [first, first + length];
    this.#draw();
  }

  #draw() {
    const [from, to] = this.view, [start, end] = this.region, canvas = this.#box.firstElementChild;
    const pen = draw(canvas, this.#sound.peaks, this.#sound.pace, this.view, this.region), margin = 4 * devicePixelRatio;
    Object.assign(pen, { fillStyle: "#9aa2b3", font: `${10 * devicePixelRatio}px system-ui` });
    pen.fillText(clock(from), margin, canvas.height - margin);
    pen.textAlign = "right";
    pen.fillText(clock(to), canvas.width - margin, canvas.height - margin);
    const share = (seconds) => `${(100 * seconds) / (to - from)}%`;
    Object.assign(byId("region").style, { left: share(start - from), width: share(end - start) });
  }
}
