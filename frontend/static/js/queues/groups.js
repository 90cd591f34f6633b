// A FIFO queue's groups, and what holds up each of them.

import { h, pageData, show } from "../lib/dom.js";
import { badge, empty } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { dataTable, numberColumn } from "../lib/table.js";
import { clock } from "../lib/words.js";
import { REFRESH_S } from "./parts.js";

const SHOWN = 20;

function state({ blocked, first }) {
  if (!blocked) return badge("neutral", "Ready", "pause");
  const label = first.state === "delayed" ? "Delayed" : "Blocked";
  return [badge("warning", label, "warning"), h("div", { class: "muted" }, `until ${clock(first.visible_at)}`)];
}

const COLUMNS = [
  { title: "Group", cell: ({ name }) => h("div", { class: "truncate mono", title: name }, name) },
  { title: "State", class: "group-state", cell: state },
  numberColumn("Messages", ({ messages }) => messages),
  { title: "First message", cell: ({ first }) => h("div", { class: "truncate mono" }, first.body) },
  numberColumn("Receives", ({ first }) => first.receive_count),
];

function render({ groups }) {
  show("groups", groups.length > 0
    ? dataTable(COLUMNS, groups, { key: ({ name }) => name })
    : empty("queue", "No groups", "A group is listed while it has messages."));
  show("groups-note", groups.length === SHOWN ? `The first ${SHOWN}, blocked ones first.` : "Each waits for its first message.");
}

/** Returns a function that asks again at once. */
export const watchGroups = () => poll(
  () => rest("GET", `queues/${pageData("name")}/groups/?limit=${SHOWN}`),
  render,
  1000 * REFRESH_S,
  (error) => error && show("groups", empty("queue", "The groups could not be read", error.message)),
);
