// Small pieces of markup that the cluster's pages share.

import { h, icon } from "../lib/dom.js";
import { stat } from "../lib/parts.js";
import { numberColumn } from "../lib/table.js";
import { figure, STATES } from "../lib/words.js";

/** A state as an icon and a word; `shape` is "status" or "badge". */
export function stateOf({ state, damaged_ranges }, shape = "status") {
  const shown = state === "live" && damaged_ranges ? "damaged" : state;
  const { tone, label } = STATES[shown] ?? { tone: "info", label: state };
  return h("span", { class: [shape, tone] }, icon(tone), label);
}

/** What a move or a handover is doing to a replica, as a badge. */
function replicaNote(range, replica) {
  if (range.moving_to && !range.moving_to.includes(replica.node)) return h("span", { class: "badge" }, "Moving away");
  return range.pinned === replica.node && h("span", { class: "badge" }, "By request");
}

/** The largest of the lags that are known, or null. A newcomer's is no sign of trouble. */
export function worstLag(holders) {
  const known = holders.filter(({ role }) => role !== "newcomer").map((holder) => holder.lag_entries).filter((lag) => lag !== null);
  return known.length > 0 ? Math.max(...known) : null;
}

function roleOf({ role }) {
  if (role === "leader") return h("span", { class: "badge info" }, icon("leader"), "Leader");
  return role === "newcomer" ? h("span", { class: "badge" }, icon("plus"), "Newcomer") : "Follower";
}

/** For rows that are a replica with its `range`. */
export const REPLICA_COLUMNS = [
  {
    title: "Role",
    cell: (replica) => [roleOf(replica), " ", replicaNote(replica.range, replica)],
  },
  { title: "State", cell: stateOf },
  numberColumn("Promised", (replica) => replica.promised),
  {
    title: "Last entry",
    class: "number",
    cell: (replica) => (replica.last_epoch === null ? figure(null) : `${replica.last_epoch}:${figure(replica.last_position)}`),
  },
  numberColumn("Mark", (replica) => replica.mark),
  numberColumn("Lag", (replica) => replica.lag_entries),
];

/** The counts that are zero on a healthy cluster. */
export function clusterCounts({ nodes, ranges, unavailable, under_replicated: underReplicated }) {
  const inState = (wanted) => nodes.filter((node) => node.state === wanted).length;
  const zero = (label, amount, note, tone) => stat(label, figure(amount), note, amount > 0 && tone);
  return [
    zero("Nodes down", inState("down"), `of ${nodes.length}`, "error"),
    zero("Nodes suspect", inState("suspect"), `of ${nodes.length}`, "warning"),
    zero("Ranges unavailable", unavailable, `of ${ranges.length}`, "error"),
    zero("Ranges under-replicated", underReplicated, `of ${ranges.length}`, "warning"),
    stat("Worst replica lag", figure(worstLag(ranges.flatMap((range) => range.replicas))), "entries"),
  ];
}
