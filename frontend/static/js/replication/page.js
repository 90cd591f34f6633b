// The Replication page: it follows health and flows, and shows them unless it is paused.

import { followDemo } from "../cluster/demo.js";
import { showMoves } from "../cluster/moves.js";
import { h, icon, show } from "../lib/dom.js";
import { follow, state } from "../lib/feed.js";
import { drawCounts, drawKinds, drawLag, drawSamples, kindLabel, SHOWN_SAMPLES } from "./figures.js";
import { KINDS, symbol } from "./kinds.js";
import { cutMark, drawMap } from "./map.js";
import * as marks from "./marks.js";

const KEPT_SAMPLES = 500;

const filter = document.getElementById("table");
let shown = {};
let isPaused = false;
let samples = [];
let seen = new Set();

const chosen = (rows) => rows.filter((row) => !filter.value || row.table === filter.value);

function drawFlows() {
  const counts = chosen(shown.flows.counts);
  if (shown.health) {
    marks.cover(drawMap(shown.health, counts));
    drawCounts(shown.health, counts);
  }
  drawKinds(counts);
  drawSamples(chosen(samples).slice(0, SHOWN_SAMPLES));
  const carried = [...KINDS.keys()].filter((kind) => counts.some((count) => count.kind === kind));
  show("legend", carried.map(kindLabel), h("span", { class: "kind" }, symbol(cutMark()), "Cut link"));
  show("caption", marks.reducedMotion.matches ? "A thicker wire carries more" : "Sampled real calls, slowed down");
}

function drawRanges() {
  drawLag(shown.health);
  showMoves(shown.health.changes, false);
}

function refresh() {
  if (isPaused) return;
  const isNewHealth = shown.health !== state.health;
  if (!isNewHealth && shown.flows === state.flows) return;
  shown = { ...state };
  const fresh = state.flows.samples.filter((sample) => !seen.has(sample.id));
  seen = new Set(state.flows.samples.map((sample) => sample.id));
  samples = [...fresh.toReversed(), ...samples].slice(0, KEPT_SAMPLES);
  drawFlows();
  if (isNewHealth && shown.health) drawRanges();
  marks.launch(chosen(fresh));
}

function setPaused(wanted) {
  isPaused = wanted;
  show("pause", icon(isPaused ? "play" : "pause"), isPaused ? "Resume" : "Pause");
  document.getElementById("paused").hidden = !isPaused;
  if (isPaused) marks.freeze();
  else marks.resume();
  refresh();
}

filter.addEventListener("change", () => {
  history.replaceState(null, "", filter.value ? `?${new URLSearchParams({ table: filter.value })}` : location.pathname);
  marks.clear();
  drawFlows();
});
document.getElementById("pause").addEventListener("click", () => setPaused(!isPaused));
new ResizeObserver(() => requestAnimationFrame(drawFlows)).observe(document.getElementById("map"));

setPaused(false);
follow("tick", refresh);
followDemo();
