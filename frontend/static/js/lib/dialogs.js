// Dialogs.

import { h, icon } from "./dom.js";
import { keepDraft } from "./drafts.js";
import { textField } from "./fields.js";
import { onSubmit } from "./forms.js";
import { notice } from "./parts.js";

/** Resolves to the dialog's return value once it has closed. */
export function showDialog(form) {
  const dialog = h("dialog", { class: "dialog", "aria-labelledby": "dialog-title" }, form);
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue);
  }));
}

/**
 * Ask before acting; resolves to whether the action was done.
 * `body` is text or nodes, and may hold named form controls. `action(formData)` runs on confirmation: if it
 * throws, the dialog stays open and shows why. With `typed`, the user must first type that text.
 * Where the title does not say what the dialog is about, `subject` keeps its draft apart from others.
 */
export async function confirmDialog({ title, subject = "", body, confirmLabel, danger = false, typed, action }) {
  const problem = h("p", { class: "notice error", role: "alert" });
  const confirm = h("button", { class: ["button", danger ? "danger" : "primary"], disabled: typed !== undefined }, confirmLabel);
  const oninput = ({ target }) => { confirm.disabled = target.value !== typed; };
  const close = (outcome) => form.closest("dialog").close(outcome);
  const form = h("form", {},
    h("h2", { id: "dialog-title" }, title),
    typeof body === "string" ? h("p", {}, body) : body,
    typed !== undefined && textField(["Type ", h("code", {}, typed), " to confirm"], null, { name: "typed", "data-no-draft": true, oninput }),
    problem,
    h("div", { class: "actions" }, h("button", { type: "button", class: "button", onclick: () => close() }, "Cancel"), confirm));

  onSubmit(form, async (values) => {
    confirm.ariaDisabled = "true";
    try {
      await action?.(values);
    } finally {
      confirm.ariaDisabled = null;
    }
    close("done");
  }, problem);
  const closed = showDialog(form);
  const draft = keepDraft(form, title + subject);
  const outcome = await closed;
  draft.forget();
  return outcome === "done";
}

/** Show a secret that is not shown again. Resolves when the user is done with it. */
export const showSecret = (title, warning, secret, hint) => showDialog(h("form", { method: "dialog" },
  h("h2", { id: "dialog-title" }, title),
  notice("warning", warning),
  h("div", { class: "code" }, h("pre", { id: "issued", tabindex: 0 }, secret),
    h("button", { type: "button", class: "button small", "data-copy": "issued" }, icon("copy"), "Copy")),
  hint && h("p", { class: "hint" }, hint),
  h("div", { class: "actions" }, h("button", { class: "button primary" }, "Done"))));
