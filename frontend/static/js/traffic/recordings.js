// The list of recordings.

import { byId, h, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { badge, empty, status } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { restPages } from "../lib/rest.js";
import { actionsColumn, dataTable, numberColumn, scroller } from "../lib/table.js";
import { duration, moment } from "../lib/words.js";
import { buttonsOf, recordingUrl, remove, start, stop, upload } from "./recording_actions.js";

const RUNNING_REFRESH_MS = 1000;
const IDLE_REFRESH_MS = 5000;
const ACTIONS = { start, upload, stop, remove };
let recordings = [];

function state(recording) {
  if (recording.is_running) return status("info", "Recording", "play");
  if (!recording.is_complete) return status("warning", "Incomplete");
  return recording.is_uploaded ? status("ok", "Uploaded", "upload") : status("ok", "Finished");
}

const lengthOf = ({ started_at: from, ended_at: to }) => duration(((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000);

const COLUMNS = [
  { title: "Name", cell: ({ id, name, keeps_values: keeps }) => [h("a", { href: recordingUrl(id) }, name), keeps && [" ", badge("neutral", "keeps values")]] },
  { title: "State", cell: state },
  numberColumn("Calls", (recording) => recording.calls),
  { title: "Length", class: "number", cell: (recording) => (recording.is_uploaded ? "–" : lengthOf(recording)) },
  { title: "Started", cell: ({ started_at: at }) => h("time", { datetime: at }, moment(at)) },
  { title: "By", cell: (recording) => recording.started_by },
  actionsColumn((recording) => buttonsOf(recording, true)),
];

const isOneRunning = () => recordings.some((recording) => recording.is_running);

const refresh = poll(() => restPages("recordings/"), ({ found }) => {
  recordings = found;
  byId("start").disabled = isOneRunning();
  show("recordings", found.length > 0 ? scroller(dataTable(COLUMNS, found), "List of recordings")
    : empty("traffic", "No recordings yet", "Start one, use your application, and stop it to see what that run costs."));
}, () => (isOneRunning() ? RUNNING_REFRESH_MS : IDLE_REFRESH_MS));

onAction("[data-action]", ({ dataset }) => ACTIONS[dataset.action](recordings.find(({ id }) => id === Number(dataset.id))).then(refresh));
