// Playing one sound at a time, in a loop. Times are seconds of the song, so another sound can take over in step.
import { bytes } from "./api.js";

const FADE = 0.015; // seconds
const KEPT = 6; // decoded sounds

const decoder = new OfflineAudioContext(2, 1, 48000);
const sounds = new Map();
const watchers = [];
let context, playing;

export function load(path, body) {
  const name = path + JSON.stringify(body);
  const sound = sounds.get(name) ?? bytes(path, body).then((data) => decoder.decodeAudioData(data));
  sounds.delete(name);
  sounds.set(name, sound);
  sound.catch(() => sounds.delete(name));
  if (sounds.size > KEPT) sounds.delete(sounds.keys().next().value);
  return sound;
}

// Each watcher is told at every frame who is playing and where, and once more when nobody is.
export const watch = (watcher) => watchers.push(watcher);

export const owner = () => playing?.owner;

export function position() {
  const { origin, offset, began, source } = playing;
  return origin + ((offset + context.currentTime - began) % source.buffer.duration);
}

export function play(owner, buffer, origin, from = origin) {
  context ??= new AudioContext();
  context.resume();
  const wasPlaying = Boolean(playing), began = context.currentTime;
  const offset = from > origin && from < origin + buffer.duration ? from - origin : 0;
  const source = new AudioBufferSourceNode(context, { buffer, loop: true }), fader = new GainNode(context, { gain: 0 });
  stop();
  source.connect(fader).connect(context.destination);
  fader.gain.setTargetAtTime(1, began, FADE / 3);
  source.start(began, offset);
  playing = { owner, source, fader, origin, offset, began };
  if (!wasPlaying) tell();
}

export function stop() {
  playing?.fader.gain.setTargetAtTime(0, context.currentTime, FADE / 3);
  playing?.source.stop(context.currentTime + 2 * FADE);
  playing = undefined;
}

function tell() {
  for (const watcher of watchers) watcher(owner(), playing && position());
  if (playing) requestAnimationFrame(tell);
}
