// Confirmations and passing messages.

import { h, icon } from "./dom.js";

const TOAST_MS = 6000;

/**
 * Ask before acting; resolves to whether the action was done.
 * `body` is text or nodes, and may hold named form controls. `action(formData)` runs on confirmation: if it
 * throws, the dialog stays open and shows why. With `typed`, the user must first type that text.
 */
export function confirmDialog({ title, body, confirmLabel, danger = false, typed, action }) {
  const problem = h("p", { class: "notice error", role: "alert" });
  const confirm = h("button", { class: ["button", danger ? "danger" : "primary"] }, confirmLabel);
  const cancel = h("button", { type: "button", class: "button", onclick: () => dialog.close() }, "Cancel");
  let busy = false;

  const refresh = () => {
    confirm.disabled = typed !== undefined && form.elements.typed.value !== typed;
    confirm.ariaDisabled = busy ? "true" : null;
  };

  async function submit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    problem.textContent = "";
    refresh();
    try {
      await action?.(new FormData(form));
      dialog.close("done");
    } catch (error) {
      if (dialog.open) problem.textContent = error.message;
      else toast(error.message, "error");
    }
    busy = false;
    refresh();
  }

  const form = h("form", { onsubmit: submit, oninput: refresh },
    h("h2", { id: "dialog-title" }, title),
    typeof body === "string" ? h("p", {}, body) : body,
    typed !== undefined && h("div", { class: "field" },
      h("label", { for: "dialog-typed" }, "Type ", h("code", {}, typed), " to confirm"),
      h("input", { id: "dialog-typed", name: "typed", autocomplete: "off", spellcheck: "false" })),
    problem,
    h("div", { class: "actions" }, cancel, confirm));
  const dialog = h("dialog", { class: "dialog", "aria-labelledby": "dialog-title" }, form);

  refresh();
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    });
  });
}

/** Show a message for a few seconds. The tone is ok, info, warning or error. */
export function toast(message, tone = "ok") {
  const notice = h("p", { class: ["notice", tone] }, icon(tone), message);
  document.getElementById("toasts").append(notice);
  setTimeout(() => notice.remove(), TOAST_MS);
}
