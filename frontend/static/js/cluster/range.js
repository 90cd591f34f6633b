import { h, pageData, show } from "../lib/dom.js";
import { follow } from "../lib/feed.js";
import { nodeLink, stat } from "../lib/parts.js";
import { actionsColumn, tableParts } from "../lib/table.js";
import { figure } from "../lib/words.js";
import { pinButton } from "./changes.js";
import { followEvents } from "./events.js";
import { crashButton } from "./faults.js";
import { REPLICA_COLUMNS, stateOf, worstLag } from "./parts.js";

const id = pageData("range-id");

follow("health", ({ nodes, ranges }) => {
  const range = ranges.find((each) => each.id === id);
  const voters = range.replicas.filter(({ role }) => role !== "newcomer");
  const current = voters.filter(({ state }) => state === "current").length;
  const columns = [
    { title: "Node", cell: (replica) => nodeLink(replica.node) },
    { title: "Zone", cell: (replica) => nodes.find(({ name }) => name === replica.node)?.zone },
    ...REPLICA_COLUMNS,
    actionsColumn((replica) => pinButton(range, replica)),
  ];
  show("state", stateOf(range, "badge"), range.moving_to && h("span", { class: "badge info" }, `Moving to ${range.moving_to.join(", ")}`));
  show("tokens", "Tokens ", h("span", { class: "mono" }, range.first_token), " to ", h("span", { class: "mono" }, range.last_token));
  show("actions", range.leader && crashButton(range.leader));
  show("counts",
    stat("Leader", h("span", { id: "leader" }, range.leader ? nodeLink(range.leader) : "none"), null, !range.leader && "error"),
    stat("Epoch", figure(range.epoch)),
    stat("Current replicas", figure(current), `of ${voters.length}`, current < voters.length && "warning"),
    stat("Worst lag", figure(worstLag(range.replicas)), "entries"));
  show("replicas", tableParts(columns, range.replicas.map((replica) => ({ ...replica, range })), (replica) => replica.node));
});
followEvents((event) => event.ranges.includes(id));
