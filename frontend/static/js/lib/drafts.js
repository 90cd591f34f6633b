// What was typed into a form and not sent comes back when its user opens the same address again in the same tab.
// Passwords are never kept, nor is what is marked `data-no-draft`: mark secrets, and confirmations, with that.

import { h, icon } from "./dom.js";
import { regionName } from "./region.js";
import { sandboxId } from "./sandbox.js";
import { userId } from "./session.js";

const KEPT = ":is(input, select, textarea):not([type=password], [type=file], [type=hidden]:not([data-draft]), [data-no-draft], [data-no-draft] *, :disabled)";

/** This tab's storage, apart for each user. Setting null removes a value. */
export const storage = {
  get: (name) => JSON.parse(sessionStorage.getItem(`${userId} ${name}`)),
  set(name, value) {
    if (value === null) sessionStorage.removeItem(`${userId} ${name}`);
    else sessionStorage.setItem(`${userId} ${name}`, JSON.stringify(value));
  },
};

const isBox = (control) => control.type === "checkbox" || control.type === "radio";
const keyOf = (control) => (control.ariaLabel || control.name || control.id) + (isBox(control) ? ` ${control.value}` : "");
const controlsOf = (form) => new Map([...form.querySelectorAll(KEPT)].map((control) => [keyOf(control), control]));
const valuesOf = (form) => new Map([...controlsOf(form)].map(([key, control]) => [key, isBox(control) ? control.checked : control.value]));

/** One at a time and with events, as a value may make the page add the next one's control. */
function enter(form, values) {
  for (const [key, value] of values) {
    const control = controlsOf(form).get(key);
    const property = control && isBox(control) ? "checked" : "value";
    if (!control || control[property] === value || (control.options && ![...control.options].some((option) => option.value === value))) continue;
    control[property] = value;
    for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
  }
}

/** Call this once the form shows its first values. `name` tells it from the page's other forms. */
export function keepDraft(form, name = form.id, { isFromServer = false } = {}) {
  const place = () => `draft ${sandboxId}${regionName} ${location.pathname}${location.search} ${name}`;
  const opened = valuesOf(form);
  // The server's forms take typing before their scripts have loaded, and that is newer than any draft.
  const isRetyped = (control) => isFromServer && control && !isBox(control) && !control.options && control.value !== control.defaultValue;
  const draft = (storage.get(place()) ?? []).filter(([key]) => !isRetyped(controlsOf(form).get(key)));
  const differing = draft.filter(([key, value]) => opened.get(key) !== value);
  const isStale = differing.some(([key, , was]) => opened.has(key) && opened.get(key) !== was);
  let saved = new Map([...opened, ...draft.map(([key, , was]) => [key, was])]);

  function forget() {
    saved = valuesOf(form);
    storage.set(place(), null);
    restored.remove();
  }

  function discard() {
    enter(form, opened);
    forget();
  }

  function store() {
    if (!form.isConnected) return;
    const controls = controlsOf(form);
    const changed = [...valuesOf(form)].filter(([key, value]) => value !== (saved.get(key) ?? ""));
    // Choices alone are quickly made again, and may be consent to what is no longer so.
    const hasText = changed.some(([key]) => !isBox(controls.get(key)) && !controls.get(key).options);
    storage.set(place(), hasText ? changed.map(([key, value]) => [key, value, saved.get(key)]) : null);
  }

  const restored = h("div", { class: ["notice row", isStale ? "warning" : "info"], role: "status" }, icon("undo"),
    h("span", {}, "What you typed earlier is back.", isStale && " The stored values have changed since, and saving replaces them."),
    h("button", { type: "button", class: "button small push", onclick: discard }, "Discard"));
  // The browser's own memory of a form does not know who typed.
  form.autocomplete = "off";
  enter(form, draft);
  if (differing.length > 0) (form.closest("main > *") ?? form.children[1]).before(restored);
  addEventListener("pagehide", store);
  // Back can bring up the form as it was sent. If its draft has gone meanwhile, it was saved.
  addEventListener("pageshow", ({ persisted }) => persisted && !storage.get(place()) && forget());
  return { place, forget };
}
