// What a bulk edit was asked to do, its examples, and the items that it left out.

import { h } from "../lib/dom.js";
import { badge, card } from "../lib/parts.js";
import { dataTable, scroller, tableHead } from "../lib/table.js";
import { attribute, attributeNames, same, showValue, visible } from "../lib/values.js";
import { counted, exact, moment, sentence } from "../lib/words.js";
import { tableLink } from "./parts.js";

const VALUE_CHARACTERS = 200;
const MAX_ATTRIBUTES = 6;

const joined = (parts, separator) => parts.flatMap((part, place) => (place ? [separator, part] : [part]));
const showKey = (key) => joined(Object.values(key).map((value) => showValue(value, VALUE_CHARACTERS)), " / ");

function expression(text, { ExpressionAttributeNames: names, ExpressionAttributeValues: values }) {
  const used = [...new Set(text.match(/[#:]\w+/g))];
  const meanings = used.map((one) => [h("code", {}, one), " is ", showValue(one.startsWith("#") ? { S: names[one] } : values[one], VALUE_CHARACTERS)]);
  return [h("p", {}, h("code", {}, text)), used.length > 0 && h("p", { class: "muted" }, joined(meanings, ", "))];
}

function undoFacts({ since, until, ...filters }) {
  if (filters.job && ["bulk", "undo"].includes(filters.kind)) {
    return [["Reverts", h("a", { href: `/bulk-edits/${filters.job}/` }, `Bulk edit ${filters.job}`)]];
  }
  return [
    ["Reverts", `Changes from ${moment(since)} to ${moment(until)}`],
    ...Object.entries(filters).map(([name, value]) => [sentence(name.replace("_", " ")), value ? visible(value) : "None"]),
  ];
}

function editFacts({ Query: query, Scan: scan, Update: update }) {
  const search = query ?? scan ?? {};
  return [
    ["Index", search.IndexName],
    ["Key condition", query && expression(query.KeyConditionExpression, query)],
    ["Segment", search.TotalSegments && `Number ${search.Segment} of ${search.TotalSegments}`],
    ["Filter", search.FilterExpression ? expression(search.FilterExpression, search) : scan && "None, so every item matches"],
    ["Update", update && expression(update.UpdateExpression, update)],
  ];
}

export function facts(edit) {
  const all = [
    ["Table", tableLink(edit.table)],
    ["Items", edit.key_count && `${exact(edit.key_count)} chosen`],
    ...(edit.kind === "undo" ? undoFacts : editFacts)(edit.request),
    ["Pace", edit.items_per_second && `At most ${counted(edit.items_per_second, "item")} a second`],
    [edit.started_at ? "Started" : "Asked for", `${moment(edit.started_at ?? edit.created_at)}, by ${edit.user}`],
    ["Ended", edit.ended_at && moment(edit.ended_at)],
  ];
  return h("dl", { class: "facts" }, all.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

function exampleRows({ Key: key, before, after }) {
  const changed = attributeNames([], [before, after]).filter((name) => !attribute(key, name) && !same(attribute(before, name), attribute(after, name)));
  const value = (item, name) => (attribute(item, name) ? showValue(item[name], VALUE_CHARACTERS) : h("span", { class: "muted" }, "absent"));
  const rows = changed.slice(0, MAX_ATTRIBUTES).map((name) => [showValue({ S: name }), value(before, name), value(after, name)].map((cell) => h("td", {}, cell)));
  const remark = changed.length === 0 ? "It has only its key." : changed.length > MAX_ATTRIBUTES && `And ${exact(changed.length - MAX_ATTRIBUTES)} more.`;
  if (remark) rows.push(h("td", { colspan: 3, class: "muted" }, remark));
  const head = h("th", { scope: "rowgroup", rowspan: rows.length }, showKey(key), " ", !after && badge("error", "Delete"), !before && badge("ok", "Put back"));
  return h("tbody", {}, rows.map((cells, place) => h("tr", {}, place === 0 && head, cells)));
}

export const examples = ({ preview, total }) => preview?.examples.length > 0 && card(
  "Examples", `${preview.examples.length} of ${counted(total, "item")}, as the preview found them`,
  scroller(h("table", { class: "data" }, tableHead(["Item", "Attribute", "Before", "After"]), preview.examples.map(exampleRows)), "Items before and after"));

const omittedColumns = (urlOf) => [
  { title: "Item", cell: ({ Key: key }) => (urlOf ? h("a", { href: urlOf(key) }, showKey(key)) : showKey(key)) },
  { title: "Outcome", cell: ({ outcome }) => badge(outcome === "failed" ? "error" : "warning", sentence(outcome)) },
  { title: "Reason", cell: ({ reason }) => reason },
];

export const omissions = ({ skipped, failed }, { found, hasMore }, urlOf) => found.length > 0 && card(
  "Left out", hasMore ? `${exact(found.length)} of ${counted(skipped + failed, "item")}` : counted(found.length, "item"),
  scroller(dataTable(omittedColumns(urlOf), found), "Skipped and failed items"),
  hasMore && h("footer", { class: "card-footer" }, h("button", { type: "button", id: "more", class: "button" }, "Show more")));
