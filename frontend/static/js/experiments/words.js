// How experiments, their runs and their figures are put into words.

import { h, icon } from "../lib/dom.js";
import { figure, sentence } from "../lib/words.js";

export const TONES = { good: "ok", bad: "error", warn: "warning" };

const STATES = {
  queued: { tone: "info", symbol: "stale" },
  running: { tone: "info", symbol: "play" },
  finished: { tone: "ok", symbol: "ok" },
  failed: { tone: "error", symbol: "error" },
  stopped: { tone: "neutral", symbol: "close" },
};

/** Backticks mark code. */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

export const amount = (value, unit) => (value === null || !unit ? figure(value) : `${figure(value)}${unit === "%" ? "" : " "}${unit}`);

export const stateBadge = ({ state }) => h("span", { class: ["badge", STATES[state].tone] }, icon(STATES[state].symbol), sentence(state));

/** A series' look. Once the colours are used up they come again, striped or dashed. */
export function look(index) {
  const colours = ["series-1", "series-2", "series-3", "muted"];
  return { colour: colours[index % colours.length], isBroken: index >= colours.length };
}

export const legend = (names) => names.length > 1 && h("ul", { class: "series-legend" }, names.map((name, index) =>
  h("li", {}, h("span", { class: ["paint", look(index).colour, look(index).isBroken && "striped"] }), name)));
