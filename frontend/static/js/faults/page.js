// The Faults page: the form, the faults in force, and those that have ended.

import { byId, h, show } from "../lib/dom.js";
import { follow, now, state } from "../lib/feed.js";
import { cardHeader } from "../lib/parts.js";
import { latest } from "../lib/polling.js";
import { actionsColumn, dataTable, scroller } from "../lib/table.js";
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
  actionsColumn(endButton),
];
const ENDED = [
  ...SHARED,
  { title: "Began", cell: (fault) => moment(fault.started_at) },
  { title: "Lasted", class: "number", cell: (fault) => duration((Date.parse(fault.ends_at) - Date.parse(fault.started_at)) / 1000) },
];

const note = (words) => h("p", { class: "card-body muted" }, words);

follow("tick", () => {
  const faults = state.faults.filter((fault) => fault.ends_at > now());
  show("in-force", faults.length > 0 ? dataTable(IN_FORCE, faults) : note("No fault is in force."));
});

follow("faults", latest(() => rest("GET", "faults/?state=ended"),
  ({ results }) => show("ended", results.length > 0 ? dataTable(ENDED, results) : note("No fault has ended yet.")),
  (error) => error && show("ended", note(`Earlier faults cannot be listed. ${error.message}`))));

// A request's page links here. Its fault may be too old for the list.
const linked = new URLSearchParams(location.search).get("show");
if (linked) {
  const draw = (body) => {
    show("linked", cardHeader(`Fault ${linked}`), body);
    byId("linked").hidden = false;
  };
  const ends = { title: "Until", cell: (fault) => moment(fault.ends_at) };
  follow("faults", latest(() => rest("GET", `faults/${encodeURIComponent(linked)}/`),
    (fault) => draw(scroller(dataTable([...ENDED.slice(0, -1), ends], [fault]), `Fault ${linked}`)),
    (error) => error && draw(note(error.status === 404 ? "It is no longer kept." : error.message))));
}

try {
  follow("faults", startForm((await rest("GET", "faults/kinds/")).results));
} catch (error) {
  show("fault-problem", error.message);
}
