// The buttons of the AWS keys page. The server draws the list, so a change reloads the page.

import { confirmDialog } from "../lib/dialogs.js";
import { delegate, h, icon } from "../lib/dom.js";
import { rest } from "../lib/rest.js";

function requestFrom(form) {
  const tables = form.get("tables").split(/[\s,]+/).filter(Boolean);
  return { ...Object.fromEntries(form), read_only: form.has("read_only"), tables: tables.length ? tables : null };
}

function show(key) {
  const exports = `unset AWS_SESSION_TOKEN AWS_SECURITY_TOKEN AWS_PROFILE\nexport AWS_ACCESS_KEY_ID=${key.access_key_id}\nexport AWS_SECRET_ACCESS_KEY=${key.secret_access_key}`;
  const dialog = h("dialog", { class: "dialog", "aria-labelledby": "issued-title", onclose: () => location.reload() },
    h("form", { method: "dialog" },
      h("h2", { id: "issued-title" }, `The key “${key.name}”`),
      h("p", { class: "notice warning" }, icon("warning"), "Copy the secret now. This page does not show it again."),
      h("div", { class: "code" }, h("pre", { id: "issued", tabindex: "0" }, exports),
        h("button", { type: "button", class: "button small", "data-copy": "issued" }, icon("copy"), "Copy")),
      h("div", { class: "actions" }, h("button", { class: "button primary" }, "Done"))));
  document.body.append(dialog);
  dialog.showModal();
}

delegate("click", "[data-action=new-key]", async () => {
  let key;
  await confirmDialog({
    title: "New AWS key",
    body: [...document.getElementById("key-fields").content.cloneNode(true).children],
    confirmLabel: "Make key",
    action: async (form) => (key = await rest("POST", "keys/", requestFrom(form))),
  });
  if (key) show(key);
});

delegate("click", "[data-action=revoke-key]", async ({ dataset: { id, name } }) => {
  const isRevoked = await confirmDialog({
    title: `Revoke “${name}”?`,
    body: `Whatever signs with ${id} is refused from now on.`,
    confirmLabel: "Revoke key",
    danger: true,
    action: () => rest("DELETE", `keys/${id}/`),
  });
  if (isRevoked) location.reload();
});
