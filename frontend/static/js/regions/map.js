// Regions in a row, with a wire for each direction between two that share a table. A mark is one real write.

import { byId, show, svg } from "../lib/dom.js";

const HUB = { width: 132, height: 30 };
const FIRST_RISE_PX = 56;
const FURTHER_RISE_PX = 20;
const TRAVEL_MS = 1200;
const REPLAYED_S = 1.5;

export const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

let paths = new Map();
let seen;

const endsOf = (one) => `${one.source_region} ${one.target_region}`;

/** Wires that lead to the right arch over the row, and the others under it. */
function wire(pair, places, xOf, middleY) {
  const [from, to] = [places.get(pair.source_region), places.get(pair.target_region)];
  const side = from < to ? -1 : 1;
  const distance = Math.abs(to - from);
  const inset = -side * (44 - 14 * distance);
  const [startX, endX, y] = [xOf(from) + inset, xOf(to) - inset, middleY + (side * HUB.height) / 2];
  const rise = side * (FIRST_RISE_PX + FURTHER_RISE_PX * (distance - 1));
  const path = `M${startX} ${y}C${startX} ${y + rise / 0.75} ${endX} ${y + rise / 0.75} ${endX} ${y}`;
  return { ...pair, path, top: `translate(${(startX + endX) / 2} ${y + rise})`, side };
}

const drawWire = (one) => svg("g", { class: ["wire", one.isCut && "cut", !one.isCut && one.per_s > 0 && "busy"], "data-key": endsOf(one) },
  svg("path", { class: "line", d: one.path, "stroke-width": (1.5 + Math.min(5, 1.2 * Math.log10(1 + one.per_s))).toFixed(1) }),
  svg("g", { transform: one.top },
    svg("path", { class: "arrow", d: one.isCut ? "M-4 -4L4 4M4 -4L-4 4" : `M${3 * one.side} -5L${-3 * one.side} 0L${3 * one.side} 5` }),
    one.label && svg("text", { x: 12, y: one.side < 0 ? -5 : 14 }, one.label)));

/** Each pair also has `isCut` and a `label`. */
export function drawMap(regions, pairs) {
  const width = byId("region-cards").clientWidth;
  const middleY = HUB.height + FIRST_RISE_PX + FURTHER_RISE_PX * (regions.length - 2) + 8;
  const places = new Map(regions.map(({ name }, place) => [name, place]));
  const xOf = (place) => (width * (place + 0.5)) / regions.length;
  const wires = pairs.map((pair) => wire(pair, places, xOf, middleY));
  paths = new Map(wires.map((one) => [endsOf(one), one.path]));
  byId("globe").setAttribute("height", pairs.length > 0 ? 2 * middleY : 0);
  show("wires", wires.map(drawWire), regions.map(({ name }, place) => svg("g", { class: "hub", transform: `translate(${xOf(place)} ${middleY})` },
    svg("rect", { x: -HUB.width / 2, y: -HUB.height / 2, ...HUB, rx: HUB.height / 2 }), svg("text", {}, name))));
}

/** Send off those that are new, with the spacing that they really had. */
export function launch(samples) {
  const fresh = seen ? samples.filter((sample) => !seen.has(sample.id)) : [];
  seen = new Set(samples.map((sample) => sample.id));
  if (reducedMotion.matches) return;
  const recent = fresh.filter((sample) => paths.has(endsOf(sample)) && sample.at > fresh[0].at - REPLAYED_S);
  for (const sample of recent) {
    const mark = byId("marks").appendChild(svg("circle", { class: "write-mark", r: 5 }));
    mark.style.offsetPath = `path("${paths.get(endsOf(sample))}")`;
    const timing = { duration: TRAVEL_MS, delay: 1000 * (sample.at - recent.at(-1).at) };
    mark.animate({ offsetDistance: ["0%", "100%"], opacity: [1, 1] }, timing).onfinish = () => mark.remove();
  }
}
