// The buttons of the Account and Users pages. The server draws the lists, so a change reloads the page.

import { confirmDialog, showSecret } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { Edit } from "../lib/edits.js";
import { field, menu, textField } from "../lib/fields.js";
import { onAction, refusal } from "../lib/forms.js";
import { rest } from "../lib/rest.js";

const ROLES = { viewer: "Viewer", operator: "Operator", admin: "Admin" };

const secret = (label, name, autocomplete, hint) => textField(label, hint, { name, type: "password", required: true, autocomplete });
const roleField = (held) => field("Role", menu({ name: "role" }, Object.entries(ROLES), held));
const passwordFields = (label) => [
  secret(label, "password", "new-password", "At least 8 characters, and not a common one."),
  secret("The same again", "again", "new-password"),
];

function valuesOf(form) {
  const { again, ...values } = Object.fromEntries(form);
  if (again !== values.password) throw refusal("again", "The two passwords differ.");
  return values;
}

const pathOf = (user) => `users/${encodeURIComponent(user)}/`;
const reloadIf = (isDone) => isDone && location.reload();

const ACTIONS = {
  add: () => confirmDialog({
    title: "Add a user",
    body: [textField("Username", null, { name: "username", maxlength: 150, required: true }), roleField("viewer"), passwordFields("Password")],
    confirmLabel: "Add user",
    action: (form) => rest("POST", "users/", valuesOf(form)),
  }).then(reloadIf),

  role({ user, held }) {
    const edit = new Edit({ role: held }, { labels: { role: "Role" }, words: (role) => ROLES[role] });
    confirmDialog({
      title: `Change the role of ${user}`,
      body: [roleField(held), edit.notice],
      confirmLabel: "Change role",
      action: (form) => edit.save(valuesOf(form), (changes, seen) => rest("PATCH", pathOf(user), { ...changes, seen })),
    }).then(reloadIf);
  },

  password: ({ user }) => confirmDialog({
    title: `Set the password of ${user}`,
    body: [h("p", {}, "Their sessions end. Their tokens and keys go on working."), passwordFields("New password")],
    confirmLabel: "Set password",
    action: (form) => rest("PATCH", pathOf(user), valuesOf(form)),
  }).then(reloadIf),

  "own-password": () => confirmDialog({
    title: "Change your password",
    body: [
      h("p", {}, "Your other sessions end. Your tokens and keys go on working."),
      secret("Current password", "current_password", "current-password"),
      passwordFields("New password"),
    ],
    confirmLabel: "Change password",
    action: (form) => rest("POST", "me/password/", valuesOf(form)),
  }).then(reloadIf),

  remove: ({ user }) => confirmDialog({
    title: `Delete ${user}?`,
    body: "They are signed out at once, and their tokens and AWS keys stop working.",
    confirmLabel: "Delete user",
    danger: true,
    action: () => rest("DELETE", pathOf(user)),
  }).then(reloadIf),

  async token({ user }) {
    let issued;
    await confirmDialog({
      title: user ? `New token for ${user}` : "New token",
      body: textField("Name", "What it is for, so that you know which one to revoke.", { name: "name", maxlength: 80, required: true }),
      confirmLabel: "Make token",
      action: async (form) => (issued = await rest("POST", "tokens/", { ...valuesOf(form), user })),
    });
    if (!issued) return;
    await showSecret(`The token “${issued.name}”`, "Copy it now. Only its hash is kept, so it cannot be shown again.", issued.token,
      ["Set it as ", h("code", {}, "RINGSIDE_TOKEN"), ", or send it as a bearer token."]);
    location.reload();
  },

  revoke: ({ id, name }) => confirmDialog({
    title: `Revoke “${name}”?`,
    body: "Whatever uses this token is refused from now on.",
    confirmLabel: "Revoke token",
    danger: true,
    action: () => rest("DELETE", `tokens/${id}/`),
  }).then(reloadIf),
};

onAction("[data-account]", (button) =>
  ACTIONS[button.dataset.account]({ ...button.closest("[data-user]")?.dataset, ...button.dataset }));
