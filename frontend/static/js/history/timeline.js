// The values that one item has held, and putting one back.

import { call, historyUrl, itemUrl, keyFromParameters, keys, searchUrl, tableName } from "../lib/current_table.js";
import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, icon, show } from "../lib/dom.js";
import { explain, onAction, onSubmit } from "../lib/forms.js";
import { exactMoment, showTime, timeZone } from "../lib/moments.js";
import { badge, empty, toast } from "../lib/parts.js";
import { rest } from "../lib/rest.js";
import { frame, row, shown } from "../lib/side_by_side.js";
import { scalarInput } from "../lib/value_inputs.js";
import { attributeNames, same } from "../lib/values.js";
import { moment } from "../lib/words.js";
import { changeBadge, differences } from "./differences.js";
import { writerInFull } from "./writers.js";

const PAGE_SIZE = 25;
const BRIEFLY = { lines: 12, characters: 300 };

const parameters = new URLSearchParams(location.search);
const key = keyFromParameters(parameters);
const asOf = parameters.get("as_of");
const [form, list, older] = ["key", "timeline", "older"].map(byId);

let entries = [];
let context;
let next;

const sameItem = (left, right) => same(left ? { M: left } : null, right ? { M: right } : null);

/** Dates drop microseconds, and a link from one entry must find that very one. */
const isUpTo = (at, limit) => (at.length === limit.length && limit.endsWith("Z") ? at <= limit : Date.parse(at) <= Date.parse(limit));

function wholeItem(item) {
  // Most are never opened, so they are laid out only then.
  function ontoggle({ target }) {
    if (target.childElementCount > 1) return;
    target.append(frame(["Value"], attributeNames(keys, [item]).map((name) => row(name, null, [shown(item[name])]))));
  }
  return h("details", { ontoggle }, h("summary", {}, "Whole item"));
}

function entryView(entry, place) {
  const { at, Item: item, writer } = entry;
  const isMarked = asOf && entries.find((one) => isUpTo(one.at, asOf)) === entry;
  const restore = !sameItem(item, entries[0].Item) && h("button", {
    type: "button", class: "button small", "data-needs": "operator", "data-put-back": place, "aria-label": `Put back the version of ${exactMoment(at)}`,
  }, icon("undo"), "Put back");
  return h("li", { class: isMarked && "marked" },
    h("div", { class: "row" }, changeBadge(entry.change), showTime(at),
      place === 0 && badge("neutral", "Now"), isMarked && badge("warning", `As of ${moment(asOf)}`),
      h("div", { class: "actions push" }, h("a", { class: "button quiet small", href: searchUrl({ as_of: at }) }, "The table then"), restore)),
    writer ? writerInFull(writer, at) : h("p", { class: "muted" }, "It held this at the start of the history."),
    differences(entry.OldItem, item, BRIEFLY),
    item && wholeItem(item));
}

async function load(search = `?page_size=${PAGE_SIZE}`) {
  const page = await rest("POST", `tables/${tableName}/history/${search}`, { Key: key });
  if (page.context) [entries, context] = [[], page.context];
  const known = entries.length;
  entries.push(...page.results);
  next = page.next && new URL(page.next).search;
  if (known === 0) list.replaceChildren();
  list.append(...page.results.map((entry, place) => entryView(entry, known + place)));
  older.parentElement.hidden = !next;
  byId("open").hidden = !entries[0]?.Item;
  show("since", `Since ${moment(page.since)}. Times are local (${timeZone()}).`);
  show("nothing", entries.length === 0 && empty("key", "No item has had this key", "Keys match exactly: check the case and any spaces."));
}

async function putBack({ Item: item, at }) {
  const present = entries[0].Item;
  let isOvertaken = false;
  const isConfirmed = await confirmDialog({
    title: item ? "Put this version back?" : "Delete the item again?",
    body: [h("p", {}, `The item becomes as it was at ${exactMoment(at)}. Its present value stays in the history.`), differences(present, item, BRIEFLY)],
    confirmLabel: item ? "Put back" : "Delete item",
    danger: !item,
    async action() {
      try {
        await (item ? call("put", { Item: item, context }) : call("delete", { Key: key, context }));
      } catch (error) {
        if (!error.body?.versions) throw error;
        // After a lost reply, the other writer is this page.
        isOvertaken = !sameItem(error.body.versions[0]?.Item, item);
      }
    },
  });
  if (!isConfirmed) return;
  if (isOvertaken) toast("Nothing was written, as the item has changed meanwhile. The timeline now shows how.", "warning");
  else toast("The version is back.");
  await load();
  byId("values").focus();
}

onAction("[data-put-back]", (button) => putBack(entries[button.dataset.putBack]));
onAction("#older", () => load(next));

const keyInputs = [...form.querySelectorAll("input")].map((plain, place) => {
  const { id, name } = plain;
  const input = scalarInput(keys[place].type, parameters.get(name) ?? "", { id, name, required: true });
  plain.replaceWith(input.element);
  return [name, input];
});
onSubmit(form, () => location.assign(historyUrl(keyFromParameters(new Map(keyInputs.map(([name, input]) => [name, input.read()]))))));

if (key) {
  byId("open").href = itemUrl(key);
  byId("values").hidden = false;
  load().catch((error) => show("problem", explain(error)));
}
