// Point-in-time recovery on a table's Overview tab.

import { tableName } from "../lib/current_table.js";
import { h, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { timeZone } from "../lib/moments.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { counted, moment, size } from "../lib/words.js";

const POLL_MS = 5000;
const PATH = `tables/${tableName}/recovery/`;

const header = (state, ...buttons) => h("header", { class: "card-header roomy" },
  h("h2", {}, "Point-in-time recovery"), h("span", { class: "muted" }, state), h("div", { class: "actions" }, buttons));
const link = (href, words) => h("a", { href, class: "button", "data-needs": "admin" }, words);
const fact = (name, value) => [h("dt", {}, name), h("dd", {}, value)];

const off = () => [
  header("Off", h("button", { type: "button", id: "recover", class: "button", "data-needs": "admin" }, "Turn on")),
  h("p", { class: "card-body muted" }, "Keep 35 days of history, to see who changed an item and to restore the table to any moment."),
];

function on(recovery) {
  const { EarliestRestorableDateTime: earliest, LatestRestorableDateTime: latest } = recovery;
  return [
    header("On", link(`/tables/${tableName}/settings/#recovery`, "Change"), link(`/backups/?restore=${tableName}`, "Restore")),
    h("dl", { class: "facts card-body" },
      fact("Period", counted(recovery.RecoveryPeriodInDays, "day")),
      fact("Restorable", earliest ? `From ${moment(earliest)} to ${moment(latest)} (${timeZone()})` : "Once every range keeps the history"),
      fact("History", `${counted(recovery.ChangeCount ?? 0, "change")}, ${size(recovery.HistorySizeBytes ?? 0)}`)),
  ];
}

const draw = (recovery) => show("recovery", recovery.PointInTimeRecoveryStatus === "ENABLED" ? on(recovery) : off());
const refresh = poll(() => rest("GET", PATH), draw, POLL_MS);

onAction("#recover", () => rest("PUT", PATH, { PointInTimeRecoveryEnabled: true }).then(refresh));
