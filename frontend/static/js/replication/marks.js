// The marks that travel along the wires. Each is one sampled call, slowed down so that the eye can follow it.
// They are on a canvas: as elements, they would have the browser paint the whole map again for every frame.

import { resolve } from "../lib/charts.js";
import { now } from "../lib/feed.js";
import { KINDS } from "./kinds.js";
import { CUT_SHARE, pointOn, wireOf } from "./map.js";

const TRAVEL_S = 1.3;
// Samples come in batches. Replaying them this much later gives them back their real spacing.
const DELAY_S = 0.7;
const MAX_MARKS = 160;
const FRAME_MS = 1000 / 30;
const RADIUS_PX = 8;

export const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

const canvas = document.getElementById("marks");
const pen = canvas.getContext("2d");
const marks = new Set();
const pictures = new Map();
let timer = null;
let frameAtMs = 0;

/** As `.shape` is styled. */
function pictureOf(kind, zoneColour) {
  const key = `${kind} ${zoneColour} ${devicePixelRatio}`;
  if (!pictures.has(key)) {
    const { path, hollow, tone } = KINDS.get(kind);
    const side = Math.ceil(2 * RADIUS_PX * devicePixelRatio);
    const picture = Object.assign(document.createElement("canvas"), { width: side, height: side });
    const [own, surface] = [resolve(`--${tone === "info" ? "accent" : tone ?? zoneColour}`), resolve("--surface")];
    const brush = Object.assign(picture.getContext("2d"), {
      fillStyle: hollow ? surface : own,
      strokeStyle: hollow ? own : surface,
      lineWidth: hollow ? 3 : 2,
      lineJoin: "round",
    });
    brush.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, side / 2, side / 2);
    brush.stroke(new Path2D(path));
    brush.fill(new Path2D(path));
    pictures.set(key, picture);
  }
  return pictures.get(key);
}

function draw() {
  pen.clearRect(0, 0, canvas.width, canvas.height);
  const top = Number.parseFloat(canvas.style.top);
  for (const mark of marks) {
    const { zone, node, kind, arrived } = mark.sample;
    const wire = wireOf(zone, node);
    const share = mark.ageS / TRAVEL_S;
    if (!wire || share >= 1) marks.delete(mark);
    else if (share >= 0) {
      // A call that got no answer is not shown arriving.
      const { x, y } = pointOn(wire, arrived ? share : share * CUT_SHARE);
      pen.globalAlpha = Math.min(1, 10 * share, (arrived ? 16 : 3) * (1 - share));
      const corner = [x, y - top].map((centre) => Math.round((centre - RADIUS_PX) * devicePixelRatio));
      pen.drawImage(pictureOf(kind, wire.colour), ...corner);
    }
  }
}

function step() {
  const atMs = performance.now();
  for (const mark of marks) mark.ageS += (atMs - frameAtMs) / 1000;
  frameAtMs = atMs;
  draw();
  if (marks.size === 0) freeze();
}

export function resume() {
  if (timer !== null) return;
  frameAtMs = performance.now();
  timer = setInterval(step, FRAME_MS);
}

export function freeze() {
  clearInterval(timer);
  timer = null;
}

export function clear() {
  marks.clear();
  draw();
}

/** Cover just the band that the wires cross, as each frame costs its area. */
export function cover(wires) {
  const top = Math.floor(Math.min(...wires.map((wire) => wire.from.y))) - RADIUS_PX;
  const height = Math.ceil(Math.max(...wires.map((wire) => wire.to.y))) + RADIUS_PX - top;
  const width = canvas.parentElement.clientWidth;
  const pixels = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
  if (canvas.style.top === `${top}px` && canvas.width === pixels.width && canvas.height === pixels.height) return;
  Object.assign(canvas.style, { top: `${top}px`, height: `${height}px` });
  Object.assign(canvas, pixels);
  draw();
}

export function launch(samples) {
  if (reducedMotion.matches || document.hidden) return;
  for (const sample of samples) {
    if (marks.size < MAX_MARKS) marks.add({ sample, ageS: Math.min(0, now() - sample.at - DELAY_S) });
  }
  if (marks.size > 0) resume();
}

reducedMotion.addEventListener("change", clear);
addEventListener("themechange", () => {
  pictures.clear();
  draw();
});
