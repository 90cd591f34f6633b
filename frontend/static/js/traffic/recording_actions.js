// What can be done to recordings, from their list and from the page of one.

import { confirmDialog } from "../lib/dialogs.js";
import { h, icon } from "../lib/dom.js";
import { choice, field, textField } from "../lib/fields.js";
import { rest } from "../lib/rest.js";

export const LIST_URL = "/traffic/recordings/";
export const recordingUrl = (id) => `${LIST_URL}${id}/`;

/** `isInRow` makes them small, and names the recording to those who cannot see the row. */
export function buttonsOf({ id, name, is_running: isRunning }, isInRow) {
  const look = (label, kind) => ({ class: ["button", isInRow && "small", kind], "aria-label": isInRow ? `${label} ${name}` : null, "data-key": label });
  const button = (action, label, symbol, kind) => h("button",
    { type: "button", ...look(label, kind), "data-action": action, "data-id": id, "data-needs": "operator" }, !isInRow && icon(symbol), label);
  return [
    isRunning ? button("stop", "Stop", "pause", "primary")
      : h("a", { ...look("Download"), href: `/api/v1/recordings/${id}/file/`, download: true }, !isInRow && icon("download"), "Download"),
    " ", button("remove", "Delete", "trash"),
  ];
}

export const start = () => confirmDialog({
  title: "Start recording",
  confirmLabel: "Start",
  body: [
    textField("Name (optional)", "Every request in this sandbox is counted until you stop, or for six hours.", { name: "name", maxlength: 80 }),
    choice("Keep whole requests and the starting data, so that they can be run again", { name: "keeps_values" }),
  ],
  action: (fields) => rest("POST", "recordings/", { name: fields.get("name"), keeps_values: fields.has("keeps_values") }),
});

export const upload = () => confirmDialog({
  title: "Upload a recording",
  confirmLabel: "Upload",
  body: field("File", h("input", { type: "file", name: "file", required: true }), ["A file that ", h("code", {}, "ringside record"), " wrote."]),
  action: async (fields) => location.assign(recordingUrl((await rest("POST", "recordings/import/", fields)).id)),
});

export const stop = ({ id }) => rest("POST", `recordings/${id}/stop/`);

export const remove = ({ id, name }) => confirmDialog({
  title: `Delete ${name}?`,
  body: "This recording cannot be brought back.",
  confirmLabel: "Delete",
  danger: true,
  action: () => rest("DELETE", `recordings/${id}/`),
});
