// The dialog that shows what a change to the ring would do, and starts it.

import { confirmDialog } from "../lib/dialogs.js";
import { h, patch } from "../lib/dom.js";
import { inWordsOf } from "../lib/forms.js";
import { notice } from "../lib/parts.js";
import { latest } from "../lib/polling.js";
import { dataTable, numberColumn } from "../lib/table.js";
import { count, size } from "../lib/words.js";
import { rest } from "../lib/rest.js";

const TYPING_MS = 200;

const arrow = (before, after) => [before, h("span", { class: "muted", role: "img", "aria-label": "to" }, " → "), after];

const change = (before, after) => (before === after ? h("span", { class: "muted" }, after) : arrow(before, h("strong", {}, after)));

/** Where a range's replica goes or, if none does, its lead. */
export function journey({ before, after, arriving, departing }) {
  const [from, to] = [departing.join(", "), arriving.join(", ")];
  if (from !== to) return arrow(from || "new copy", to || "dropped");
  return to ? [h("span", { class: "muted" }, "refill "), to] : [h("span", { class: "muted" }, "lead "), change(before[0], after[0])];
}

const table = (label, columns, rows) =>
  h("div", { class: "card table-scroll", tabindex: 0, role: "group", "aria-label": label }, dataTable(columns, rows));

function shares(nodes) {
  const total = nodes.reduce((sum, node) => sum + node.replicas_after, 0);
  const isChanged = (node) => node.replicas_before !== node.replicas_after;
  return table("Each node's share", [
    { title: "Node", cell: (node) => [node.name, h("span", { class: "muted small" }, ` ${node.zone}`)] },
    numberColumn("Weight", (node) => node.weight),
    { title: "Replicas", class: "number", cell: (node) => change(node.replicas_before, node.replicas_after) },
    { title: "Share", class: "number", cell: (node) => `${Math.round(100 * node.replicas_after / total)}%` },
    { title: "Leads", class: "number", cell: (node) => change(node.leads_before, node.leads_after) },
  ], nodes.toSorted((one, other) => isChanged(other) - isChanged(one)));
}

function summary({ copies, moves, size_bytes: bytes, leaderless_bytes: following }) {
  if (moves.length === 0) return "No range has to move.";
  if (copies === 0) return `${count(moves.length, "range")} will change leader. No data is copied.`;
  const more = following > 0 ? ` Another ${size(following)} of leaderless items follow, which the move’s progress does not count.` : "";
  return `${count(copies, "replica")} will be copied, ${bytes === null ? "of unknown size" : `about ${size(bytes)} with their logs`}.${more} Tables keep serving.`;
}

const describe = (plan) => [
  notice("info", summary(plan)),
  h("div", { class: "plan-tables" },
    shares(plan.nodes),
    plan.moves.length > 0 && table("Ranges that move", [
      { title: "Range", cell: (move) => move.range },
      { title: "Move", cell: journey },
      { title: "Data", class: "number", cell: (move) => size(move.arriving.length > 0 ? move.size_bytes : null) },
    ], plan.moves.toSorted((one, other) => other.arriving.length - one.arriving.length))),
];

/** An element that shows the plan for `proposal(formData)`, and follows the form that it is put into. */
export function planView(proposal) {
  const view = h("div", { class: "plan stack", "aria-live": "polite" }, h("p", { class: "muted" }, "Working out the plan…"));
  let asked;
  let timer;
  const preview = latest((wanted) => rest("POST", "moves/preview/", wanted), (plan) => patch(view, describe(plan)), (error) => {
    if (error) patch(view, notice("warning", inWordsOf(view.closest("form"), error)));
    view.ariaBusy = null;
  });

  function refresh(form) {
    const wanted = proposal(new FormData(form));
    if (JSON.stringify(wanted) === asked) return;
    asked = JSON.stringify(wanted);
    view.ariaBusy = "true";
    preview(wanted);
  }

  queueMicrotask(() => {
    const form = view.closest("form");
    form.closest("dialog").classList.add("wide");
    form.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(refresh, TYPING_MS, form);
    });
    refresh(form);
  });
  return view;
}

/** Like confirmDialog, with `fields` above the plan. */
export const confirmPlan = ({ explanation, fields, proposal, ...dialog }) =>
  confirmDialog({ ...dialog, body: [h("p", {}, explanation), fields, planView(proposal)] });
