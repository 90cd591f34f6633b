// The schedules, and the history of the one that the URL names.

import { confirmDialog, toast } from "../lib/dialogs.js";
import { delegate, h, icon, patch } from "../lib/dom.js";
import { rest } from "../lib/rest.js";
import { editSchedule } from "./form.js";
import { delivery, moment, result, timing } from "./words.js";

const REFRESH_MS = 3000;
const query = new URLSearchParams(location.search);
const firingsCard = document.getElementById("firings");
let schedules = [];

const table = (headings, rows) => h("table", { class: "data" },
  h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col", class: heading === "Actions" && "end" }, heading)))),
  h("tbody", {}, rows));

function row(schedule) {
  const { id, drill, enabled, webhook, last } = schedule;
  const button = (action, label) => [" ", h("button", { type: "button", class: "button small", "data-action": action, "data-id": id, "data-key": action, "data-needs": action === "test" ? "admin" : "operator" }, label)];
  return h("tr", { "data-key": id },
    h("th", { scope: "row" }, h("a", { href: `/drills/runs/?drill=${encodeURIComponent(drill)}` }, drill)),
    h("td", {}, timing(schedule), h("p", { class: "hint" }, enabled ? `Next: ${moment(schedule.next_at)}` : h("span", { class: "badge" }, icon("pause"), "Paused"))),
    h("td", {}, last ? [result(last), h("p", { class: "hint" }, `${moment(last.due_at)} · `, h("a", { href: `?schedule=${id}` }, "History"))] : h("span", { class: "muted" }, "None yet")),
    h("td", {}, webhook ? [h("span", { class: "mono" }, webhook), last && delivery(last)] : h("span", { class: "muted" }, "None")),
    h("td", { class: "end" }, webhook && button("test", "Test webhook"), button("toggle", enabled ? "Pause" : "Resume"), button("edit", "Edit"), button("remove", "Delete")));
}

const empty = () => h("div", { class: "empty" }, icon("stale"), h("h2", {}, "Nothing is scheduled"),
  h("p", {}, "A drill that runs every night tells you when failover stops working, before an outage does."));

async function showFirings() {
  const schedule = schedules.find(({ id }) => String(id) === query.get("schedule"));
  if (schedule) {
    const { results } = await rest("GET", `schedules/${schedule.id}/firings/`);
    patch(firingsCard,
      h("header", { class: "card-header" }, h("h2", {}, `History of ${schedule.drill}`), h("span", { class: "muted" }, timing(schedule))),
      h("div", { class: "table-scroll" }, table(["Due", "Result", "Webhook"], results.map((firing) =>
        h("tr", { "data-key": firing.id }, h("td", {}, moment(firing.due_at)), h("td", {}, result(firing)), h("td", {}, delivery(firing)))))));
  }
  firingsCard.hidden = !schedule;
}

async function refresh() {
  const problem = document.getElementById("problem");
  try {
    ({ results: schedules } = await rest("GET", "schedules/?page_size=1000"));
    patch(document.getElementById("schedules"), schedules.length ? table(["Drill", "When", "Last result", "Webhook", "Actions"], schedules.map(row)) : empty());
    await showFirings();
    patch(problem);
  } catch (error) {
    patch(problem, error.message);
  }
}

const ACTIONS = {
  create: () => editSchedule({}),
  edit: editSchedule,
  toggle: ({ id, enabled }) => rest("PATCH", `schedules/${id}/`, { enabled: !enabled }),
  async test({ id }) {
    const { delivered, outcome } = await rest("POST", `schedules/${id}/test/`);
    toast(`${delivered ? "Delivered" : "Not delivered"}. ${outcome}`, delivered ? "ok" : "error");
  },
  remove: ({ id, drill }) => confirmDialog({
    title: `Delete this schedule of ${drill}?`,
    body: "The runs that it started stay.",
    confirmLabel: "Delete",
    danger: true,
    action: () => rest("DELETE", `schedules/${id}/`),
  }),
};

delegate("click", "[data-action]", async ({ dataset }) => {
  try {
    await ACTIONS[dataset.action](schedules.find(({ id }) => String(id) === dataset.id));
  } catch (error) {
    toast(error.message, "error");
  }
  refresh();
});

setInterval(() => document.hidden || refresh(), REFRESH_MS);
refresh();
if (query.has("drill")) {
  history.replaceState(null, "", location.pathname);
  editSchedule({ drill: query.get("drill") }).then(refresh);
}
