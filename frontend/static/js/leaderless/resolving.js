// The open conflict. It changes only when the user asks, and a resolution carries the context of what was shown,
// so it can never replace a version that the user has not seen.

import { confirmDialog } from "../lib/dialogs.js";
import { h, icon } from "../lib/dom.js";
import { toast } from "../lib/parts.js";
import { count } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { descentGraph } from "./descent.js";
import { siblingMerger } from "./merging.js";
import { editorUrl, inspectorUrl, showKey } from "./places.js";
import { siblingsTable, title } from "./siblings.js";

const MERGE_NOTES = {
  siblings: "AWS clients read the newest version, and cannot update the item until this is resolved.",
  "last-write-wins": "Reads give the newest version. The next write after a read discards the others.",
  union: "Reads join the versions’ sets. The next write after a read resolves this by itself.",
  "observed-remove": "Reads join the versions’ sets and keep removals. The next write after a read resolves this by itself.",
};

const holder = document.getElementById("conflict");
const news = h("p", { class: "notice warning", role: "status" });

let place;
let seen;

const call = ({ table }, verb, body) => rest("POST", `tables/${table}/${verb}/`, body);
const load = (wanted) => call(wanted, "siblings", { Key: wanted.Key });
const dots = (state) => state.siblings.map((sibling) => sibling.dot).sort().join();

async function write(item) {
  const [target, { context }] = [place, seen];
  await (item ? call(target, "put", { Item: item, context }) : call(target, "delete", { Key: target.Key, context }));
  await open(target);
  if (seen?.siblings.length > 1) toast("Saved. Another version had arrived meanwhile, and it is kept beside yours.", "warning");
  else toast("Resolved.");
}

function pick(sibling, index) {
  const others = count(seen.siblings.length - 1, "other version");
  confirmDialog({
    title: `Keep ${title(index).toLowerCase()}?`,
    body: `${sibling.Item ? "It replaces" : "The item is deleted, with"} the ${others} shown. A version that arrived meanwhile is kept.`,
    confirmLabel: "Keep it",
    action: () => write(sibling.Item),
  });
}

function merge() {
  const { element, merged } = siblingMerger(place.key_names, seen.siblings);
  confirmDialog({
    title: "Merge the versions",
    body: [h("p", {}, "The result replaces the versions shown. A version that arrived meanwhile is kept."), element],
    confirmLabel: "Save the merged item",
    action: (chosen) => write(merged(chosen)),
  });
}

const keepButton = (sibling, index) =>
  h("button", { class: "button small", onclick: () => pick(sibling, index), "data-needs": "operator" }, `Keep ${title(index).toLowerCase()}`);

function describe() {
  const { siblings } = seen;
  if (siblings.length > 1) {
    return [h("p", { class: "hint" }, MERGE_NOTES[place.merge]), siblingsTable(place.key_names, siblings, keepButton), descentGraph(seen)];
  }
  const exists = Boolean(siblings[0]?.Item);
  return [
    h("p", { class: "notice ok" }, icon("ok"), exists ? "This item has one version now." : "This item is deleted now."),
    exists && siblingsTable(place.key_names, siblings),
  ];
}

function show(...body) {
  news.replaceChildren();
  const canMerge = seen?.siblings.filter((sibling) => sibling.Item).length > 1;
  holder.replaceChildren(
    h("header", { class: "card-header roomy" },
      h("h2", { class: "truncate" }, showKey(place)),
      h("a", { class: "muted", href: `/tables/${place.table}/` }, place.table),
      h("div", { class: "actions" },
        h("a", { class: "button", href: inspectorUrl(place) }, icon("search"), "Inspect"),
        h("a", { class: "button", href: editorUrl(place), "data-needs": "operator" }, icon("edit"), "Edit"),
        canMerge && h("button", { class: "button primary", onclick: merge, "data-needs": "operator" }, "Merge"))),
    h("div", { class: "card-body stack" }, news, body));
  holder.hidden = holder.inert = false;
}

export async function open(wanted) {
  place = wanted;
  // The buttons on show belong to what was open before.
  holder.inert = true;
  const outcome = await load(wanted).catch((error) => error);
  if (place !== wanted) return;
  seen = outcome instanceof Error ? undefined : outcome;
  show(seen ? describe() : h("p", { class: "notice error", role: "alert" }, icon("error"), `The versions could not be read. ${outcome.message}`));
}

/** Say so if the open item is no longer as it is shown. */
export async function checkOpen() {
  if (!place || holder.inert) return;
  if (!seen) return open(place);
  const before = seen;
  const now = await load(place).catch(() => before);
  if (holder.inert || seen !== before || dots(now) === dots(before) || news.hasChildNodes()) return;
  news.append(icon("warning"), "This item has changed since it was opened. ",
    h("button", { class: "button small", onclick: () => open(place) }, "Show its versions now"));
}
