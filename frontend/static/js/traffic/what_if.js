// The What if page of one recording: a measurement, the proposed indexes, and earlier measurements.

import { h, icon, pageData, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { badge, card, cardHeader, empty, notice } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { dataTable, scroller } from "../lib/table.js";
import { count, figure, moment, sentence } from "../lib/words.js";
import { expression, operationTag, targetOf } from "./pattern_view.js";
import { whatIfUrl } from "./try_index.js";
import { addIndex, changeBilling, changeProjection } from "./what_if_forms.js";
import { breaks, heldBy, isUnderWay, runCard, titleOf, verdictOf } from "./what_if_result.js";

const EVERY_MS = 1000;
const TYPES = { S: "string", N: "number", B: "binary" };
const CHANGES = { "Add an index": addIndex, "Change a projection": changeProjection, "Change the billing": changeBilling };

const id = pageData("recording-id");
let material;
let isMoving = true;

const keysOf = (keys) => keys.map(({ name, type }, place) => [place > 0 && " and ", h("code", {}, name), ` (${TYPES[type]})`]);

const code = (title, name, request) => h("div", { class: "stack" }, h("h3", {}, title), h("div", { class: "code" },
  h("pre", { id: name, tabindex: 0 }, request),
  h("button", { type: "button", class: "button small", "data-copy": name, "aria-label": `Copy ${title}` }, icon("copy"), "Copy")));

/** A member on each line, which is how such a request is written in code. */
const written = (request) => `{\n${Object.entries(request).map(([name, value]) => `  "${name}": ${spread(value)}`).join(",\n")}\n}`;

function spread(value) {
  const line = JSON.stringify(value, null, 1).replace(/(?<=[[{])\n *|\n *(?=[\]}])/g, "").replace(/\n */g, " ");
  return line.length < 48 ? line : JSON.stringify(value, null, 2).replaceAll("\n", "\n  ");
}

function proposalCard(proposal, place) {
  const { index, query, obstacle } = proposal;
  const source = targetOf({ table: proposal.table, index: proposal.reads_index });
  const title = index ? `Proposed index: ${index.name}` : `${obstacle ? "No index can serve" : "No new index is needed for"} this ${proposal.operation}`;
  const measure = query ? [h("button", { type: "button", class: "button small primary", "data-needs": "operator", "data-proposal": proposal.patterns[0] }, "Measure")] : [];
  return h("section", { class: "card", "aria-label": `${title}, of ${source}`, "data-key": proposal.patterns[0] }, cardHeader(title, null, ...measure),
    h("div", { class: "card-body stack" },
      h("dl", { class: "facts" },
        h("dt", {}, "Now"), h("dd", {}, operationTag(proposal), ` ${source} `, expression(proposal.condition),
          h("p", { class: "muted" }, `${count(proposal.calls, "call")} read ${count(proposal.scanned, "item")} and returned ${figure(proposal.returned)}.`)),
        obstacle && [h("dt", {}, "Why"), h("dd", {}, obstacle)],
        query && !index && [h("dt", {}, "Instead"), h("dd", {}, `Query ${query.IndexName ?? "the table"}, whose keys serve it.`)],
        index && [
          h("dt", {}, "Partition key"), h("dd", {}, keysOf(index.partition)),
          index.sort.length > 0 && [h("dt", {}, "Sort key"), h("dd", {}, keysOf(index.sort))],
          h("dt", {}, "It holds"), h("dd", {}, sentence(heldBy(index))),
        ]),
      proposal.caveats.map((words) => notice("info", words)),
      query && h("div", { class: "columns" },
        code("The Query", `query-${place}`, written(query)), index && code("The UpdateTable", `update-${place}`, written(proposal.update_table)))));
}

const RUN_COLUMNS = [
  { title: "Change", cell: (run) => h("a", { href: whatIfUrl(id, run.id) }, titleOf(run)) },
  { title: "Asked", cell: (run) => moment(run.created_at) },
  {
    title: "Outcome",
    cell: ({ result, state }) => (result
      ? [verdictOf(result), " ", breaks(result) && badge("error", "Breaks requests")] : sentence(state)),
  },
];

async function ask() {
  const [recording, { results: runs }] = await Promise.all([rest("GET", `recordings/${id}/`), rest("GET", `recordings/${id}/what-ifs/`)]);
  const isRecording = recording.is_running || runs.some((run) => run.state === "recording");
  if (recording.keeps_values && !isRecording) material ??= await rest("GET", `recordings/${id}/proposals/`);
  return { recording, runs, isRecording };
}

function nothingYet(recording) {
  if (!recording.keeps_values) return empty("traffic", "This recording kept no values", "Only requests with their values can be run again. Start a recording that keeps them.");
  if (!material) return empty("traffic", "The recording is still running", "Stop it, and then try a change.");
  if (!material.calls) return empty("traffic", "No requests were kept", "The recording holds no request on a table.");
  return !material.results.length && empty("traffic", "No Scan or wasteful filter was recorded", "You can still try an index, a projection or another billing mode.");
}

function draw({ recording, runs, isRecording }) {
  isMoving = isRecording || runs.some(isUnderWay);
  const wanted = Number(new URLSearchParams(location.search).get("run"));
  const run = runs.find((one) => one.id === wanted) ?? runs[0];
  const isTried = ({ patterns }) => patterns.some((pattern) => run?.patterns.includes(pattern));
  const proposals = (material?.results ?? []).toSorted((one, other) => isTried(other) - isTried(one));
  const hasIndexes = material?.tables.some(({ indexes }) => indexes.length);
  const offered = material?.calls ? Object.keys(CHANGES).filter((name) => hasIndexes || CHANGES[name] !== changeProjection) : [];
  const nothing = !run && nothingYet(recording);
  show("recording", recording.name);
  show("changes", offered.map((name) => h("button", { type: "button", class: "button", "data-needs": "operator", "data-change": name }, name)));
  show("what-if",
    material?.is_cut_short && notice("warning", `There were more requests than a recording keeps. Only the first ${figure(material.calls)} are run again.`),
    run && runCard(run),
    nothing && h("div", { class: "card" }, nothing),
    proposals.map(proposalCard),
    runs.length > 1 && card("All measurements", null, scroller(dataTable(RUN_COLUMNS, runs), "Measurements")));
}

const refresh = poll(ask, draw, () => isMoving && EVERY_MS);

async function measure(request) {
  const run = await rest("POST", `recordings/${id}/what-ifs/`, request);
  history.replaceState(null, "", whatIfUrl(id, run.id));
  await refresh();
  scrollTo(0, 0);
}

onAction("[data-change]", ({ dataset }) => CHANGES[dataset.change](material.tables, measure));
onAction("[data-proposal]", ({ dataset }) => measure({ proposal: dataset.proposal }));
onAction("[data-cancel]", ({ dataset }) => rest("POST", `what-ifs/${dataset.cancel}/cancel/`).then(refresh));
