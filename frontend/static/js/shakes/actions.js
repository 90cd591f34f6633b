// The buttons of a shake's page.

import { confirmDialog } from "../lib/dialogs.js";
import { onAction } from "../lib/forms.js";
import { rest } from "../lib/rest.js";

onAction("[data-stop]", ({ dataset: { stop: id } }) =>
  confirmDialog({
    title: "Stop this shake?",
    body: "It ends with no verdict, and keeps what it has found so far.",
    confirmLabel: "Stop",
    danger: true,
    action: () => rest("POST", `shakes/${id}/stop/`),
  }),
);

onAction("[data-delete]", ({ dataset: { delete: id } }) =>
  confirmDialog({
    title: `Delete shake ${id}?`,
    body: "Its report and findings go with it.",
    confirmLabel: "Delete",
    danger: true,
    action: () => rest("DELETE", `shakes/${id}/`).then(() => location.assign("/shakes/")),
  }),
);
