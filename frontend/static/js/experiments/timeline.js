// Lanes of spans and moments along one axis.

import { h, icon } from "../lib/dom.js";
import { fit } from "./fitting.js";
import { amount, TONES } from "./words.js";

const GAP_PX = 6;
const MOMENT_PX = 10;
const ROW_PX = 26;

function ticks(least, most) {
  const rough = (most - least) / 7;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  const first = Math.ceil(least / step);
  return Array.from({ length: Math.floor(most / step) - first + 1 }, (_, index) => (first + index) * step);
}

function mark(span, unit) {
  const when = [span.start, span.end].filter((time) => time !== null).map((time) => amount(time, unit)).join(" to ");
  const tone = TONES[span.tone];
  const shape = h("span", { class: span.end === null ? "moment" : "stretch" });
  const label = h("span", { class: "words" }, tone && icon(tone), span.label, unit && h("span", { class: "visually-hidden" }, `, ${when}`));
  return { span, shape, label, element: h("li", { class: tone ?? "info", title: unit ? `${span.label}: ${when}` : null }, shape, label) };
}

/** A label goes inside its span, or else beside it. Each mark takes the first row in which both have room. */
function arrange(track, marks, toPx, width) {
  const rowEnds = [];
  for (const { span, shape, label, element } of marks) {
    const left = toPx(span.start) - (span.end === null ? MOMENT_PX / 2 : 0);
    const right = span.end === null ? left + MOMENT_PX : Math.max(left + 3, toPx(span.end));
    const needed = label.offsetWidth;
    let labelLeft = right + GAP_PX;
    if (needed + 2 * GAP_PX <= right - left) labelLeft = left + GAP_PX;
    else if (labelLeft + needed > width) labelLeft = Math.max(0, left - GAP_PX - needed);
    let row = rowEnds.findIndex((end) => end <= Math.min(left, labelLeft) + 1);
    if (row < 0) row = rowEnds.length;
    rowEnds[row] = Math.max(right, labelLeft + needed + GAP_PX);
    element.style.top = `${row * ROW_PX}px`;
    Object.assign(shape.style, { left: `${left}px`, width: `${right - left}px` });
    label.style.left = `${labelLeft}px`;
  }
  track.style.height = `${Math.max(1, rowEnds.length) * ROW_PX}px`;
}

export function timeline({ lanes, unit }, signal) {
  const times = Object.values(lanes).flat().flatMap(({ start, end }) => [start, end ?? start]);
  const least = Math.min(0, ...times);
  const extent = Math.max(0, ...times) - least || 1;
  const share = (time) => (time - least) / extent;

  function lane([name, spans]) {
    const marks = spans.toSorted((one, other) => one.start - other.start).map((span) => mark(span, unit));
    const track = h("ol", {}, marks.map(({ element }) => element));
    fit(track, signal, (width) => arrange(track, marks, (time) => share(time) * width, width));
    return h("div", { class: "span-lane" }, h("strong", {}, name), track);
  }

  function tick(time) {
    const element = h("span", {}, amount(time, unit));
    element.style.left = `${100 * share(time)}%`;
    return element;
  }

  return h("div", { class: "table-scroll", tabindex: 0 }, h("div", { class: "drawing span-lanes" },
    Object.entries(lanes).map(lane),
    h("div", { class: "span-axis", "aria-hidden": true }, unit ? ticks(least, least + extent).map(tick) : "Earlier to later →")));
}
