// The Regions page's cards and tables.

import { regionFaultButtons } from "../cluster/faults.js";
import { placeId, showKey } from "../leaderless/places.js";
import { h, icon } from "../lib/dom.js";
import { state } from "../lib/feed.js";
import { requestLink } from "../lib/origins.js";
import { badge, status } from "../lib/parts.js";
import { dataTable, numberColumn } from "../lib/table.js";
import { clock, count, duration, exact, figure, milliseconds } from "../lib/words.js";

const SHOWN_SAMPLES = 10;
// A write that has waited less is simply on its way.
const BEHIND_S = 1;
const FAULTS = { isolate: ["error", "Isolated"], outage: ["error", "Outage"], "region-lag": ["warning", "Lagging"] };

const faultsOn = (region) => state.faults.filter((fault) => fault.kind in FAULTS && fault.region === region).map((fault) => fault.kind);
const whole = (value) => (value === null ? figure(null) : exact(value));
const rate = (pair) => Math.round(10 * pair.per_s) / 10;
const none = (words) => h("p", { class: "card-body muted" }, words);
const route = (one) => `${one.source_region} → ${one.target_region}`;
const keyLink = (write, region) => [
  h("a", { href: `/inspector/?${placeId(write)}&region=${region}` }, showKey(write)), write.is_delete && [" ", badge("neutral", "Delete")]];

export function judged(pair) {
  const [near, far] = [faultsOn(pair.source_region), faultsOn(pair.target_region)];
  const isCut = near.includes("outage") || [...near, ...far].includes("isolate");
  const label = pair.backlog > 0 && (isCut || pair.lag_s >= BEHIND_S) ? `${exact(pair.backlog)} waiting` : pair.per_s > 0 && `${figure(rate(pair))}/s`;
  return { ...pair, isCut, label };
}

export function regionCard({ name, is_home: isHome, tables, stranded }) {
  const faults = faultsOn(name);
  return h("li", { class: ["region", faults.length > 0 && "troubled"], "data-key": name, "data-region-card": name },
    h("header", { class: "row" }, h("h2", {}, name), isHome && badge("neutral", "Home"), faults.map((kind) => badge(...FAULTS[kind])),
      !isHome && h("button", { type: "button", class: "button small push", "data-remove-region": name, "data-needs": "admin", "aria-label": `Remove ${name}` }, icon("trash"))),
    h("dl", {},
      h("div", {}, h("dt", {}, "Global tables"), h("dd", { title: tables.join(", ") }, tables.length)),
      h("div", { class: stranded > 0 && "warning toned" }, h("dt", {}, "Stranded if it went now"), h("dd", { "data-stranded": name }, whole(stranded)))),
    h("div", { class: "row" }, regionFaultButtons(name)));
}

function standing(pair) {
  if (pair.isCut) return status("error", "Cut off", "split");
  if (pair.backlog === null) return status("warning", "Not known");
  return pair.lag_s >= BEHIND_S ? status("warning", "Behind") : status("ok", "Keeping up");
}

const lag = ({ lag_s: lagS }) => {
  if (lagS === null) return figure(null);
  return lagS < BEHIND_S ? `${Math.round(1000 * lagS)} ms` : duration(lagS);
};

export const pairsTable = (pairs) => dataTable([
  { title: "From and to", cell: route },
  { title: "State", cell: standing },
  { title: "Backlog", class: "number", cell: (pair) => whole(pair.backlog) },
  { title: "Lag", class: "number", cell: lag },
  { title: "Latency", class: "number", cell: (pair) => (pair.latency_ms === null ? figure(null) : milliseconds(pair.latency_ms)) },
  numberColumn("Writes/s", rate),
  { title: "Carried", class: "number", cell: (pair) => exact(pair.writes) },
], pairs, { key: route });

export function strandedTable(regions) {
  if (regions.some((region) => region.stranded === null)) return none("This is not known while a range does not answer.");
  const writes = regions.flatMap(({ name, examples }) => examples.map((write) => ({ ...write, region: name })));
  if (writes.length === 0) return none("No Region would take an acknowledged write with it.");
  const more = regions.reduce((sum, region) => sum + region.stranded, 0) - writes.length;
  return [
    dataTable([
      { title: "Key", cell: (write) => keyLink(write, write.region) },
      { title: "Table", cell: (write) => write.table },
      { title: "Region", cell: (write) => write.region },
      { title: "Written", cell: (write) => clock(write.at) },
      { title: "Request", cell: (write) => requestLink(write.request) },
    ], writes),
    more > 0 && h("p", { class: "card-footer muted small" }, `And ${count(more, "later write")}.`),
  ];
}

export const samplesTable = (samples) => (samples.length === 0 ? none("No write has crossed yet. Write to a global table in any of its Regions.") : dataTable([
  { title: "Key", cell: (write) => keyLink(write, write.target_region) },
  { title: "Table", cell: (write) => write.table },
  { title: "From and to", cell: route },
  { title: "Arrived", cell: (write) => clock(write.at) },
  { title: "Took", class: "number", cell: (write) => (write.took_ms < 1000 * BEHIND_S ? milliseconds(write.took_ms) : duration(write.took_ms / 1000)) },
], samples.slice(0, SHOWN_SAMPLES)));
