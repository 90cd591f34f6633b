// A way round a ring of numbered places.

import { h, svg } from "../lib/dom.js";

const RADIUS = 120;
const DOT = 11;
const MOST_LABELS = 32;

export function ring({ places, path }) {
  const hops = path.slice(1).map((to, index) => ({ from: path[index], to, step: (to - path[index] + places) % places }));
  const at = (place, radius) => [Math.sin, (angle) => -Math.cos(angle)].map((turn) => radius * turn((2 * Math.PI * place) / places));

  function dot(place) {
    const isVisited = path.includes(place);
    const [cx, cy] = at(place, RADIUS);
    const [x, y] = at(place, RADIUS + DOT + 6);
    return svg("g", { class: [isVisited && "visited", place === path.at(-1) && "goal"] },
      svg("circle", { cx, cy, r: isVisited ? 5 : 3 }),
      (isVisited || places <= MOST_LABELS) && svg("text", { x, y }, place));
  }

  function arrow({ from, to, step }) {
    // A longer hop bends further in, so that no two lie on each other.
    const bend = at(from + step / 2, Math.max(20, RADIUS * (0.8 - (2 * step) / places)));
    return svg("path", { class: "hop", d: `M${at(from, RADIUS - 6)}Q${bend} ${at(to, RADIUS - 8)}`, "marker-end": "url(#hop-head)" });
  }

  return h("div", { class: "drawing ring-walk" },
    svg("svg", { viewBox: "-150 -150 300 300", "aria-hidden": true },
      svg("marker", { id: "hop-head", viewBox: "0 0 6 6", refX: 5, refY: 3, markerWidth: 4, markerHeight: 4, orient: "auto" }, svg("path", { d: "M0 0l6 3-6 3z" })),
      svg("circle", { class: "rim", r: RADIUS }),
      hops.map(arrow),
      Array.from({ length: places }, (_, place) => dot(place))),
    hops.length > 0
      ? h("ol", {}, hops.map(({ from, to, step }) => h("li", {}, `${from} to ${to} `, h("span", { class: "badge info" }, `+${step}`))))
      : h("p", { class: "muted" }, "No hop is needed."));
}
