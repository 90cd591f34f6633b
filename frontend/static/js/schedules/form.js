// The dialog that makes or changes a schedule.

import { confirmDialog } from "../lib/dialogs.js";
import { h, pageData, patch } from "../lib/dom.js";
import { Edit } from "../lib/edits.js";
import { choice, field, menu, numberField, textField } from "../lib/fields.js";
import { inWordsOf, refusal } from "../lib/forms.js";
import { latest } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { UNITS, dayAndTime, inUnits } from "./words.js";

// A browser may have a name for its zone that the server lacks.
const ZONES = pageData("time-zones");
const OWN_ZONE = ZONES.find((name) => name === Intl.DateTimeFormat().resolvedOptions().timeZone) ?? "UTC";
const BLANK = { cron: "0 3 * * mon-fri", every_s: null, time_zone: OWN_ZONE, notify: "always", webhook: "" };

const LABELS = { drill: "Drill", cron: "Cron expression", time_zone: "Time zone", every_s: "Every (seconds)", notify: "Call it", webhook_url: "Webhook" };

/** The server's limits are in seconds, and would mislead beside another unit. */
function timingOf(form) {
  const isCron = form.get("kind") === "cron";
  const everyS = Math.round(form.get("amount") * UNITS[form.get("unit")]);
  if (isCron && !form.get("cron").trim()) throw refusal("cron", "It must not be empty.");
  if (!isCron && !(everyS >= UNITS.minute && everyS <= 366 * UNITS.day)) throw refusal("every_s", "Choose from 1 minute to 366 days.");
  return isCron ? { cron: form.get("cron"), time_zone: form.get("time_zone") } : { every_s: everyS };
}

function settingsOf(form) {
  const url = form.get("webhook_url").trim();
  // The stored URL never reaches the page, so an empty box leaves it alone.
  const webhook = form.has("forget") ? { webhook_url: "" } : url && { webhook_url: url };
  return { drill: form.get("drill"), notify: form.get("notify"), ...timingOf(form), ...webhook };
}

function timingFields(schedule) {
  const [amount, unit] = inUnits(schedule.every_s ?? 6 * UNITS.hour);
  const kind = (value, label) => choice(label, { type: "radio", name: "kind", value, checked: (value === "cron") === Boolean(schedule.cron) });
  const byCron = h("div", { class: "stack" },
    textField("Cron expression", "Minute, hour, day, month and weekday.", { name: "cron", class: "mono", value: schedule.cron || BLANK.cron }),
    textField("Time zone", null, { name: "time_zone", value: schedule.time_zone, list: "zones" }),
    h("datalist", { id: "zones" }, ZONES.map((value) => h("option", { value }))));
  const byInterval = h("div", { class: "row" },
    numberField("Every", null, { name: "amount", step: "any", value: amount, required: false, "data-member": "every_s" }),
    field("Unit", menu({ name: "unit" }, Object.keys(UNITS).map((name) => [name, `${name}s`]), unit)));
  const upcoming = h("p", { role: "status" });
  const fields = h("div", { class: "stack", oninput: preview },
    h("fieldset", { class: "row" }, h("legend", {}, "When"), kind("cron", "At set times"), kind("interval", "At an interval")),
    byCron, byInterval, upcoming);

  const ask = latest(() => rest("POST", "schedules/preview/", timingOf(new FormData(fields.closest("form")))),
    ({ times }) => patch(upcoming, h("span", { class: "hint" }, `Next: ${times.map(dayAndTime).join("; ")}`)),
    (error) => error && patch(upcoming, h("span", { class: "field-error" }, inWordsOf(fields, error))));

  function preview() {
    byInterval.hidden = fields.querySelector("[name=kind]").checked;
    byCron.hidden = !byInterval.hidden;
    ask();
  }
  queueMicrotask(() => {
    // A refusal is shown at its field, and need not be said twice.
    fields.closest("form").addEventListener("submit", () => upcoming.querySelector(".field-error")?.remove());
    preview();
  });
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
    subject: schedule.id,
    confirmLabel: "Save",
    body: [
      field("Drill", menu({ name: "drill" }, drills, schedule.drill), "Its faults are real, and hit whoever uses the cluster then."),
      timingFields(schedule),
      h("div", { class: "stack", "data-needs": "admin" },
        field("Webhook URL (optional)", h("input", { name: "webhook_url", type: "url", autocomplete: "off", "data-no-draft": true, placeholder: schedule.webhook }),
          schedule.webhook ? "Leave it empty to keep the present one." : "It gets each result as JSON. Only its host is shown again."),
        schedule.webhook && choice("Remove the webhook", { name: "forget" })),
      field("Call it", menu({ name: "notify" }, [["always", "After every run"], ["unless_passed", "Unless the run passed"]], schedule.notify)),
      edit.notice,
    ],
    action: (form) => (schedule.id ? edit.save(settingsOf(form), send) : rest("POST", "schedules/", settingsOf(form))),
  });
}
