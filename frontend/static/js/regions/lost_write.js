// One lost write beside its winner, and the ways to bring it back. Each carries the context of what its dialog shows.

import { siblingMerger } from "../leaderless/merging.js";
import { placeId, showKey } from "../leaderless/places.js";
import { allSame, namesIn } from "../leaderless/siblings.js";
import { confirmDialog } from "../lib/dialogs.js";
import { h, icon } from "../lib/dom.js";
import { instant, requestLink } from "../lib/origins.js";
import { badge, notice, toast } from "../lib/parts.js";
import { rest } from "../lib/rest.js";
import { frame, row, shown } from "../lib/side_by_side.js";
import { attribute, same } from "../lib/values.js";
import { moment } from "../lib/words.js";

const isSameItem = (left, right) => same(left && { M: left }, right && { M: right });
const fact = (name, cells) => h("tr", { class: "fact" }, h("th", { scope: "row" }, name), cells.map((cell) => h("td", {}, cell)));
const present = ({ current }) => ({ ...current.stamp, Item: current.Item });

/** `columns` are [title, write] pairs. */
function sideBySide(keyNames, columns) {
  const writes = columns.map(([, write]) => write);
  const attributes = namesIn(keyNames, writes).map((name) => {
    const values = writes.map((write) => attribute(write.Item, name));
    const cells = writes.map((write, place) => (write.Item ? shown(values[place]) : h("span", { class: "muted" }, "deleted")));
    return row(name, !keyNames.includes(name) && !allSame(values) && badge("warning", "differs"), cells);
  });
  const facts = (name, cell) => fact(name, writes.map((write) => write.region && cell(write)));
  const element = frame(columns.map(([title, write]) => title + (write.Item ? "" : ", a delete")), [
    attributes,
    facts("Region", (write) => write.region),
    facts("Written", (write) => instant(write.written_at)),
    facts("Request", (write) => requestLink(write.request)),
  ]);
  element.classList.add("siblings");
  return element;
}

export function lostWrite(loss) {
  const { current, winner } = loss;
  const hasMovedOn = current.stamp?.written_at !== winner.written_at || current.stamp.region !== winner.region;
  const isBack = isSameItem(current.Item, loss.Item);
  const action = (name, words, more) => h("button", { type: "button", class: ["button", more], [`data-${name}`]: true, "data-key": name, "data-needs": "operator" }, words);
  return [
    h("header", { class: "card-header roomy" },
      h("h2", { class: "truncate" }, showKey(loss)),
      h("span", { class: "muted" }, loss.table),
      h("div", { class: "actions" },
        h("a", { class: "button", href: `/inspector/?${placeId(loss)}&region=${current.region}` }, icon("search"), "Inspect"),
        !isBack && loss.Item && current.Item && action("merge", "Merge"),
        !isBack && action("restore", [icon("undo"), "Restore"], "primary"))),
    h("div", { class: "card-body stack" },
      loss.restored_at && notice("ok", `Restored or merged at ${moment(loss.restored_at)}.`),
      isBack && !loss.restored_at && notice("info", "The item is now as this write left it, so there is nothing to restore."),
      h("p", { class: "hint" }, `${loss.region} acknowledged this write. Then a later one from ${winner.region}, which had not seen it, replaced the whole item.`),
      sideBySide(loss.key_names, [["Lost", loss], ["Winner", winner], ...(hasMovedOn ? [[`Now in ${current.region}`, present(loss)]] : [])])),
  ];
}

async function write({ id, current }, item) {
  try {
    await rest("POST", `conflicts/lost/${id}/restore/`, { region: current.region, context: current.context, Item: item });
  } catch (error) {
    if (error.status === 409) error.message = "The item has changed since this was opened, so nothing was written. Cancel to see it as it is now.";
    throw error;
  }
  toast(item ? "Merged." : "Restored.");
}

const explanation = ({ current }) => h("p", {}, `It is a new write in ${current.region}, made only if the item there is still as shown.`);

export const restore = (loss) => confirmDialog({
  title: loss.Item ? "Restore the lost write?" : "Delete the item again?",
  body: [explanation(loss), sideBySide(loss.key_names, [["Now", present(loss)], ["Afterwards", loss]])],
  confirmLabel: "Restore it",
  action: () => write(loss),
});

export function merge(loss) {
  const { element, merged } = siblingMerger(loss.key_names, [loss, loss.current], (place) => ["Lost", "Now"][place]);
  return confirmDialog({
    title: "Merge the lost write",
    subject: `${loss.id} ${loss.current.context}`,
    body: [explanation(loss), element],
    confirmLabel: "Save the merged item",
    action: (chosen) => write(loss, merged(chosen)),
  });
}
