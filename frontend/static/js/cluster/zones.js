// The table of nodes, grouped by zone.

import { h, icon, show, svg } from "../lib/dom.js";
import { follow, state } from "../lib/feed.js";
import { nodeLink } from "../lib/parts.js";
import { actionsColumn, numberColumn, tableHead, tableRow } from "../lib/table.js";
import { figure } from "../lib/words.js";
import { crashButton, splitButton } from "./faults.js";
import { stateOf } from "./parts.js";

/** The class that gives a zone its colour, here and on the ring. */
export const zoneColour = (health, name) => `series-${(health.zones.findIndex((zone) => zone.name === name) % 3) + 1}`;

export const reachableFrom = (node) => node.reachable_from.join(", ") || "none";

const leads = (node) => [
  h("span", { class: "leads" }, figure(node.leads)),
  svg("svg", { class: "bar", "aria-hidden": true }, svg("rect", { width: `${100 * node.leads / (node.replicas || 1)}%`, height: "100%" })),
];

/** What its state does not say about a node. */
export const nodeNotes = (node) => [
  node.membership !== "member" && node.state !== node.membership && stateOf({ state: node.membership }, "badge"),
  node.resting && h("span", { class: "badge" }, "Handed over"),
  node.managed === false && h("span", { class: "badge", title: "Ringside did not start this node." }, "Link faults only"),
].filter(Boolean).map((note) => [" ", note]);

const columns = (detailed, actions) => [
  { title: "Node", cell: (node) => nodeLink(node.name) },
  { title: "State", cell: (node) => [stateOf(node), detailed && nodeNotes(node)] },
  { title: "Leads", cell: leads },
  detailed && numberColumn("Weight", (node) => node.weight),
  detailed && numberColumn("Replicas", (node) => node.replicas),
  numberColumn("Lag", (node) => node.lag_entries),
  detailed && { title: "Reached from", class: "number", cell: reachableFrom },
  actionsColumn((node) => [actions(node), crashButton(node.name, { small: true })]),
].filter(Boolean);

function zoneRows(health, zone, shown) {
  return h("tbody", { class: zoneColour(health, zone.name), "data-key": zone.name },
    h("tr", { class: "zone" },
      h("th", { scope: "rowgroup", colspan: shown.length - 1 },
        h("span", { class: "row" },
          h("span", { class: "swatch leader" }),
          `Zone ${zone.name}`,
          !zone.works && h("span", { class: "badge error" }, icon("split"), "No majority"))),
      h("td", { class: "end" }, splitButton(zone.name, { small: true }))),
    health.nodes.filter((node) => node.zone === zone.name)
      .map((node) => tableRow(shown, node, { "data-key": node.name, "data-node": node.name })));
}

/** `actions(node)` gives a row's buttons, other than Crash. */
export function followZones({ detailed, actions = () => null }) {
  const draw = () => {
    const { health } = state;
    const shown = columns(detailed, actions);
    if (health) show("nodes", tableHead(shown), health.zones.map((zone) => zoneRows(health, zone, shown)));
  };
  follow("health", draw);
  follow("faults", draw);
}
