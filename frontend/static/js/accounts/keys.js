// The buttons of the AWS keys page. The server draws the list, so a change reloads the page.

import { confirmDialog, showSecret } from "../lib/dialogs.js";
import { onAction } from "../lib/forms.js";
import { rest } from "../lib/rest.js";

function requestFrom(form) {
  const tables = form.get("tables").split(/[\s,]+/).filter(Boolean);
  return { ...Object.fromEntries(form), read_only: form.has("read_only"), tables: tables.length ? tables : null };
}

async function reveal(key) {
  const exports = `unset AWS_SESSION_TOKEN AWS_SECURITY_TOKEN AWS_PROFILE\nexport AWS_ACCESS_KEY_ID=${key.access_key_id}\nexport AWS_SECRET_ACCESS_KEY=${key.secret_access_key}`;
  await showSecret(`The key “${key.name}”`, "Copy the secret now. This page does not show it again.", exports);
  location.reload();
}

onAction("[data-action=new-key]", async () => {
  let key;
  await confirmDialog({
    title: "New AWS key",
    body: [...document.getElementById("key-fields").content.cloneNode(true).children],
    confirmLabel: "Make key",
    action: async (form) => (key = await rest("POST", "keys/", requestFrom(form))),
  });
  if (key) await reveal(key);
});

onAction("[data-action=revoke-key]", ({ dataset: { id, name } }) => confirmDialog({
  title: `Revoke “${name}”?`,
  body: `Whatever signs with ${id} is refused from now on.`,
  confirmLabel: "Revoke key",
  danger: true,
  action: () => rest("DELETE", `keys/${id}/`).then(() => location.reload()),
}));
