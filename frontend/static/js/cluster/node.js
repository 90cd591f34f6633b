import { h, icon, pageData, show } from "../lib/dom.js";
import { follow } from "../lib/feed.js";
import { nodeLink, rangeLink, stat } from "../lib/parts.js";
import { tableParts } from "../lib/table.js";
import { figure } from "../lib/words.js";
import { changeButtons } from "./changes.js";
import { followEvents } from "./events.js";
import { crashButton, freezeButton, otherFaultsLink, splitButton, wipeButton } from "./faults.js";
import { followMoves } from "./moves.js";
import { REPLICA_COLUMNS, stateOf } from "./parts.js";
import { nodeNotes, reachableFrom } from "./zones.js";

const name = pageData("node-name");
const COLUMNS = [
  { title: "Range", cell: ({ range }) => rangeLink(range.id) },
  { title: "Led by", cell: ({ range }) => (range.leader ? nodeLink(range.leader) : "none") },
  ...REPLICA_COLUMNS,
];

follow("health", ({ nodes, ranges, zones }) => {
  const node = nodes.find((each) => each.name === name);
  if (!node) {
    for (const id of ["actions", "counts", "replicas"]) show(id);
    show("state", h("span", { class: "badge" }, icon("info"), "Not in the ring"));
    return;
  }
  const replicas = ranges.flatMap((range) => range.replicas.filter((each) => each.node === name).map((each) => ({ ...each, range })));
  show("state", stateOf(node, "badge"), nodeNotes(node));
  show("actions", changeButtons(node), splitButton(node.zone), wipeButton(name), freezeButton(name), crashButton(name), otherFaultsLink(name));
  show("counts",
    stat("Leads", figure(node.leads), `of ${ranges.length} ranges`),
    stat("Current replicas", figure(replicas.filter(({ state }) => state === "current").length), `of ${node.replicas}`),
    stat("Weight", figure(node.weight)),
    stat("Lag", figure(node.lag_entries), "entries, over all replicas"),
    stat("Reachable from zones", reachableFrom(node), null, node.reachable_from.length < zones.length && "warning"));
  show("replicas", tableParts(COLUMNS, replicas, (replica) => replica.range.id));
});
followMoves({ concerns: (change) => change.node === name || change.moves.some((move) => [...move.arriving, ...move.departing].includes(name)) });
followEvents((event) => event.nodes.includes(name));
