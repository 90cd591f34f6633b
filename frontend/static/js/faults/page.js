// The Faults page: the form, the faults in force, and those that have ended.

import { show, tableHead, tableRow } from "../cluster/parts.js";
import { h } from "../lib/dom.js";
import { follow, now, state } from "../lib/feed.js";
import { endButton } from "../live/frame.js";
import { duration, moment, sentence } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { startForm } from "./form.js";

const SHARED = [
  { title: "Fault", cell: (fault) => sentence(fault.description) },
  { title: "Set by", cell: (fault) => [fault.started_by || "–", fault.owner && [" ", h("span", { class: "badge" }, fault.owner)]] },
];
const IN_FORCE = [
  ...SHARED,
  { title: "Ends in", class: "number", cell: (fault) => duration(fault.ends_at - now()) },
  { title: h("span", { class: "visually-hidden" }, "Actions"), class: "end", cell: endButton },
];
const ENDED = [
  ...SHARED,
  { title: "Began", cell: (fault) => moment(Date.parse(fault.started_at) / 1000) },
  { title: "Lasted", class: "number", cell: (fault) => duration((Date.parse(fault.ends_at) - Date.parse(fault.started_at)) / 1000) },
];

const note = (words) => h("p", { class: "card-body muted" }, words);
const table = (columns, faults) => h("table", { class: "data" },
  tableHead(columns), h("tbody", {}, faults.map((fault) => tableRow(columns, fault, { "data-key": fault.id }))));

follow("tick", () => {
  const faults = state.faults.filter((fault) => fault.ends_at > now());
  show("in-force", faults.length > 0 ? table(IN_FORCE, faults) : note("No fault is in force."));
});

follow("faults", async () => {
  try {
    const { results } = await rest("GET", "faults/?state=ended");
    show("ended", results.length > 0 ? table(ENDED, results) : note("No fault has ended yet."));
  } catch (error) {
    show("ended", note(`Earlier faults cannot be listed. ${error.message}`));
  }
});

try {
  follow("faults", startForm((await rest("GET", "faults/kinds/")).results));
} catch (error) {
  show("fault-problem", error.message);
}
