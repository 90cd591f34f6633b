// The schedules, and the history of the one that the URL names.

import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { badge, cardHeader, empty, toast } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest, restPages } from "../lib/rest.js";
import { actionsColumn, dataTable, scroller } from "../lib/table.js";
import { editSchedule } from "./form.js";
import { dayAndTime, delivery, result, timing } from "./words.js";

const REFRESH_MS = 3000;
const query = new URLSearchParams(location.search);
let schedules = [];

function row(schedule) {
  const { id, drill, enabled, webhook, last } = schedule;
  const button = (action, label) => [" ", h("button", { type: "button", class: "button small", "data-action": action, "data-id": id, "data-key": action, "data-needs": action === "test" ? "admin" : "operator" }, label)];
  return [
    h("a", { href: `/drills/runs/?drill=${encodeURIComponent(drill)}` }, drill),
    [timing(schedule), h("p", { class: "hint" }, enabled ? `Next: ${dayAndTime(schedule.next_at)}` : badge(null, "Paused", "pause"))],
    last ? [result(last), h("p", { class: "hint" }, `${dayAndTime(last.due_at)} · `, h("a", { href: `?schedule=${id}` }, "History"))] : h("span", { class: "muted" }, "None yet"),
    webhook ? [h("span", { class: "mono" }, webhook), last && delivery(last)] : h("span", { class: "muted" }, "None"),
    [webhook && button("test", "Test webhook"), button("toggle", enabled ? "Pause" : "Resume"), button("edit", "Edit"), button("remove", "Delete")],
    id,
  ];
}

async function load() {
  const { found } = await restPages("schedules/");
  const chosen = found.find(({ id }) => String(id) === query.get("schedule"));
  return { found, chosen, firings: chosen && (await rest("GET", `schedules/${chosen.id}/firings/`)).results };
}

const refresh = poll(load, ({ found, chosen, firings }) => {
  schedules = found;
  show("schedules", schedules.length
    ? dataTable(["Drill", "When", "Last result", "Webhook", actionsColumn()], schedules.map(row), { key: (cells) => cells.at(-1) })
    : empty("stale", "Nothing is scheduled", "A drill that runs every night tells you when failover stops working, before an outage does."));
  byId("firings").hidden = !chosen;
  show("firings", chosen && [cardHeader(`History of ${chosen.drill}`, timing(chosen)),
    scroller(dataTable(["Due", "Result", "Webhook"], firings.map((firing) => [dayAndTime(firing.due_at), result(firing), delivery(firing)])))]);
}, REFRESH_MS);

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

onAction("[data-action]", ({ dataset }) => ACTIONS[dataset.action](schedules.find(({ id }) => String(id) === dataset.id)).finally(refresh));

if (query.has("drill")) {
  history.replaceState(null, "", location.pathname);
  editSchedule({ drill: query.get("drill") }).then(refresh);
}
