// The dialog that makes or changes a schedule.

import { confirmDialog } from "../lib/dialogs.js";
import { h, pageData, patch } from "../lib/dom.js";
import { Edit } from "../lib/edits.js";
import { NUMBER_FIELD } from "../lib/number_fields.js";
import { rest } from "../lib/rest.js";
import { UNITS, inUnits, moment } from "./words.js";

// A browser may have a name for its zone that the server lacks.
const ZONES = pageData("time-zones");
const OWN_ZONE = ZONES.find((name) => name === Intl.DateTimeFormat().resolvedOptions().timeZone) ?? "UTC";
const BLANK = { cron: "0 3 * * mon-fri", every_s: null, time_zone: OWN_ZONE, notify: "always", webhook: "" };

const LABELS = { drill: "Drill", cron: "Cron expression", time_zone: "Time zone", every_s: "Every (seconds)", notify: "Call it", webhook_url: "Webhook" };

function field(label, control, hint) {
  control.id = `schedule-${control.name}`;
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, hint && h("p", { class: "hint" }, hint));
}

const select = (name, options, chosen) =>
  h("select", { name }, options.map(([value, label = value]) => h("option", { value, selected: value === chosen }, label)));

const timingOf = (form) => (form.get("kind") === "cron"
  ? { cron: form.get("cron"), time_zone: form.get("zone") }
  : { every_s: Math.round(form.get("amount") * UNITS[form.get("unit")]) });

function settingsOf(form) {
  const url = form.get("webhook").trim();
  // The stored URL never reaches the page, so an empty box leaves it alone.
  const webhook = form.has("forget") ? { webhook_url: "" } : url && { webhook_url: url };
  return { drill: form.get("drill"), notify: form.get("notify"), ...timingOf(form), ...webhook };
}

function timingFields(schedule) {
  const [amount, unit] = inUnits(schedule.every_s ?? 6 * UNITS.hour);
  const kind = (value, label) => h("label", { class: "choice" },
    h("input", { type: "radio", name: "kind", value, checked: (value === "cron") === Boolean(schedule.cron) }), label);
  const byCron = h("div", { class: "stack" },
    field("Cron expression", h("input", { name: "cron", class: "mono", value: schedule.cron || BLANK.cron, autocomplete: "off" }), "Minute, hour, day, month and weekday."),
    field("Time zone", h("input", { name: "zone", value: schedule.time_zone, list: "zones" })),
    h("datalist", { id: "zones" }, ZONES.map((value) => h("option", { value }))));
  const byInterval = h("div", { class: "row" },
    field("Every", h("input", { name: "amount", ...NUMBER_FIELD, step: "any", value: amount })),
    field("Unit", select("unit", Object.keys(UNITS).map((name) => [name, `${name}s`]), unit)));
  const upcoming = h("p", { role: "status" });
  const fields = h("div", { class: "stack", oninput: preview },
    h("fieldset", { class: "row" }, h("legend", {}, "When"), kind("cron", "At set times"), kind("interval", "At an interval")),
    byCron, byInterval, upcoming);

  let turn = 0;
  async function preview() {
    const form = new FormData(fields.closest("form"));
    byInterval.hidden = form.get("kind") === "cron";
    byCron.hidden = !byInterval.hidden;
    const mine = ++turn;
    const [look, words] = await rest("POST", "schedules/preview/", timingOf(form))
      .then(({ times }) => ["hint", `Next: ${times.map(moment).join("; ")}`], (error) => ["field-error", error.message]);
    if (mine !== turn) return;
    upcoming.className = look;
    patch(upcoming, words);
  }
  queueMicrotask(preview);
  return fields;
}

/** `given` is a schedule to change, or what is known of a new one. Resolves to whether it was saved. */
export function editSchedule(given) {
  const schedule = { ...BLANK, ...given };
  const drills = [...new Set([...pageData("drills"), ...(schedule.id ? [schedule.drill] : [])])];
  const edit = new Edit(Object.fromEntries(Object.keys(LABELS).map((name) => [name, schedule[name === "webhook_url" ? "webhook_version" : name]])), { labels: LABELS });
  const send = (changes, seen) => rest("PATCH", `schedules/${schedule.id}/`, { ...changes, seen });
  return confirmDialog({
    title: schedule.id ? "Change the schedule" : "New schedule",
    confirmLabel: "Save",
    body: [
      field("Drill", select("drill", drills.map((name) => [name]), schedule.drill), "Its faults are real, and hit whoever uses the cluster then."),
      timingFields(schedule),
      h("div", { class: "stack", "data-needs": "admin" },
        field("Webhook URL (optional)", h("input", { name: "webhook", type: "url", autocomplete: "off", placeholder: schedule.webhook }),
          schedule.webhook ? "Leave it empty to keep the present one." : "It gets each result as JSON. Only its host is shown again."),
        schedule.webhook && h("label", { class: "choice" }, h("input", { type: "checkbox", name: "forget" }), "Remove the webhook")),
      field("Call it", select("notify", [["always", "After every run"], ["unless_passed", "Unless the run passed"]], schedule.notify)),
      edit.notice,
    ],
    action: (form) => (schedule.id ? edit.save(settingsOf(form), send) : rest("POST", "schedules/", settingsOf(form))),
  });
}
