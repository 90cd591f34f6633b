// One queue: live counts, its oldest messages and its settings.

import { Charts } from "../lib/charts.js";
import { byId, icon, pageData, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { stat } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { figure } from "../lib/words.js";
import * as actions from "./actions.js";
import { watchGroups } from "./groups.js";
import { peek } from "./letters.js";
import { REFRESH_S, trouble } from "./parts.js";
import { facts } from "./settings.js";

const WINDOW_S = 300;
const LINES = [
  { label: "Waiting", colour: "--series-1", filled: true, value: ({ counts }) => counts?.waiting },
  { label: "In flight", colour: "--series-2", value: ({ counts }) => counts?.in_flight },
  { label: "Dead", colour: "--series-3", dashed: true, value: ({ dead }) => dead },
];

const name = pageData("name");
const charts = new Charts(WINDOW_S, byId("moment"));
let queue = null;
let samples = [];
let refreshGroups = null;
// A poll between a delete and the next page would report the queue as missing.
let isRemoving = false;

function chart(seen) {
  const at = Date.now() / 1000;
  samples = samples.filter((sample) => sample.at > at - WINDOW_S);
  // An empty sample breaks the lines where the page was hidden or got no answer.
  if (at - samples.at(-1)?.at > 5 * REFRESH_S) samples.push({ at: at - REFRESH_S });
  samples.push({ ...seen, at });
  const lines = LINES.map((line) => ({ ...line, values: samples.map((sample) => line.value(sample) ?? null) }));
  charts.draw({ at: samples.map((sample) => sample.at), step_s: REFRESH_S }, new Map([[byId("depth"), lines]]));
}

function hold(reply) {
  queue = reply;
  byId("queue").hidden = byId("actions").hidden = queue === null;
}

function render(reply) {
  if (queue === null) peek();
  hold(reply);
  byId("groups-card").hidden = !queue.fifo;
  if (queue.fifo) refreshGroups ??= watchGroups();
  const { counts, dead, dead_letters: policy } = queue;
  show("warning", trouble(queue) && [icon("warning"), trouble(queue)]);
  show("counts",
    stat("Waiting", figure(counts?.waiting), queue.fifo ? "each in its group's order" : "can be received"),
    stat("In flight", figure(counts?.in_flight), "received, not deleted"),
    stat("Delayed", figure(counts?.delayed), "not due yet"),
    stat("Dead", figure(dead), policy ? "in its dead-letter queue" : "no dead-letter queue", dead > 0 && "warning"));
  show("settings", facts(queue));
  show("url", queue.url);
  chart({ counts, dead });
}

function report(error) {
  if (isRemoving) return;
  if (error?.status === 404) hold(null);
  show("problem", error && [error.message, queue && " The figures below are stale."]);
}

const refresh = poll(() => (isRemoving ? queue : rest("GET", `queues/${name}/`)), render, 1000 * REFRESH_S, report);

byId("peek").addEventListener("click", peek);
onAction("[data-action]", async ({ dataset: { action } }) => {
  isRemoving = action === "remove";
  if (!(await actions[action](queue))) isRemoving = false;
  else if (isRemoving) location.assign("/queues/");
  else await Promise.all([refresh(), peek(), refreshGroups?.()]);
});
