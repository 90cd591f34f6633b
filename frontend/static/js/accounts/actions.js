// The buttons of the Account and Users pages. The server draws the lists, so a change reloads the page.

import { confirmDialog } from "../lib/dialogs.js";
import { delegate, h, icon } from "../lib/dom.js";
import { Edit } from "../lib/edits.js";
import { rest } from "../lib/rest.js";

const ROLES = { viewer: "Viewer", operator: "Operator", admin: "Admin" };

function field(label, control, hint) {
  control.id = `account-${control.name}`;
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, hint && h("p", { class: "hint" }, hint));
}

const text = (name, maxlength) => h("input", { name, maxlength, required: true, autocomplete: "off", spellcheck: "false" });
const secret = (name, autocomplete) => h("input", { name, type: "password", required: true, autocomplete });
const roleField = (held) => field("Role",
  h("select", { name: "role" }, Object.entries(ROLES).map(([value, label]) => h("option", { value, selected: value === held }, label))));
const passwordFields = (label) => [
  field(label, secret("password", "new-password"), "At least 8 characters, and not a common one."),
  field("The same again", secret("again", "new-password")),
];

function valuesOf(form) {
  const { again, ...values } = Object.fromEntries(form);
  if (again !== values.password) throw new Error("The two passwords differ.");
  return values;
}

const pathOf = (user) => `users/${encodeURIComponent(user)}/`;
const reloadIf = (isDone) => isDone && location.reload();

function showOnce({ name, token }) {
  const dialog = h("dialog", { class: "dialog", "aria-labelledby": "issued-title", onclose: () => location.reload() },
    h("form", { method: "dialog" },
      h("h2", { id: "issued-title" }, `The token “${name}”`),
      h("p", { class: "notice warning" }, icon("warning"), "Copy it now. Only its hash is kept, so it cannot be shown again."),
      h("div", { class: "code" }, h("pre", { id: "issued" }, token),
        h("button", { type: "button", class: "button small", "data-copy": "issued" }, icon("copy"), "Copy")),
      h("p", { class: "hint" }, "Set it as ", h("code", {}, "RINGSIDE_TOKEN"), ", or send it as a bearer token."),
      h("div", { class: "actions" }, h("button", { class: "button primary" }, "Done"))));
  document.body.append(dialog);
  dialog.showModal();
}

const ACTIONS = {
  add: () => confirmDialog({
    title: "Add a user",
    body: [field("Username", text("username", 150)), roleField("viewer"), passwordFields("Password")],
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
      field("Current password", secret("current_password", "current-password")),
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
      body: field("Name", text("name", 80), "What it is for, so that you know which one to revoke."),
      confirmLabel: "Make token",
      action: async (form) => (issued = await rest("POST", "tokens/", { ...valuesOf(form), user })),
    });
    if (issued) showOnce(issued);
  },

  revoke: ({ id, name }) => confirmDialog({
    title: `Revoke “${name}”?`,
    body: "Whatever uses this token is refused from now on.",
    confirmLabel: "Revoke token",
    danger: true,
    action: () => rest("DELETE", `tokens/${id}/`),
  }).then(reloadIf),
};

delegate("click", "[data-account]", (button) =>
  ACTIONS[button.dataset.account]({ ...button.closest("[data-user]")?.dataset, ...button.dataset }));
