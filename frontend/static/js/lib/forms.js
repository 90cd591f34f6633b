// Acting on a click or a form: once at a time, and with a refusal shown where it belongs.

import { byId, delegate, h, patch } from "./dom.js";
import { toast } from "./parts.js";
import { describe, problemsIn } from "./rest.js";
import { RestError } from "./session.js";

const busy = new WeakSet();
let refusals = 0;

// The second click of a double click is no action, whichever button has come to lie under the pointer.
// Nor is Enter held down, which would open a dialog and go on to confirm it.
function ignoreRepeat(event) {
  const isClick = event.type === "click" && event.detail > 1 && event.target.closest?.("button");
  const isKey = event.repeat && event.key === "Enter" && (event.target.type !== "textarea" || event.ctrlKey || event.metaKey);
  if (!(isClick || isKey) || event.target.closest("[data-repeats]")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}
for (const type of ["click", "keydown"]) addEventListener(type, ignoreRepeat, true);

async function alone(element, act, report) {
  if (busy.has(element)) return;
  busy.add(element);
  element.ariaBusy = "true";
  try {
    await act();
  } catch (error) {
    report(error);
  } finally {
    busy.delete(element);
    element.ariaBusy = "false";
  }
}

/** Run `act(button)` for a click on any button that matches, unless it is disabled or still at work. An error becomes a toast. */
export const onAction = (selector, act) => delegate("click", selector, (button) =>
  button.ariaDisabled !== "true" && alone(button, () => act(button), (error) => toast(error.message, "error")));

/** An error's message, with the way to sign in again if that would help. */
export const explain = (error, words = error.message) =>
  h("span", {}, words, error.status === 401 && [" ", h("a", { href: "/sign-in/", target: "_blank" }, "Sign in")]);

function controlFor(form, member) {
  const name = member.toLowerCase().replaceAll(" ", "_");
  return [...form.querySelectorAll("input, select, textarea")]
    .find((control) => member && control.checkVisibility() && (control.name === name || control.dataset.member?.split(" ").includes(name)));
}

/** The form's own word for a member of its request. */
function labelIn(form, member) {
  const control = controlFor(form, member);
  return control?.ariaLabel ?? control?.labels[0]?.textContent.replace(" (optional)", "");
}

/** An error's message in the words of the form that caused it. */
export const inWordsOf = (form, error) =>
  (error.status === 400 && error.body ? describe(problemsIn(error.body), (member) => labelIn(form, member)) : error.message);

/** For a form's own check to throw, so that it is shown as the server's would be. */
export const refusal = (member, message) => new RestError(message, 400, { [member]: message });

function clearRefusals(holder) {
  for (const control of holder.querySelectorAll("[data-refused]")) {
    byId(control.dataset.refused)?.remove();
    control.ariaInvalid = null;
    delete control.dataset.refused;
  }
}

function refuseAt(control, words) {
  if (!control.dataset.refused) {
    const id = `refusal-${++refusals}`;
    (control.closest(".choice") ?? control).after(h("p", { id, class: "field-error", role: "alert" }));
    control.setAttribute("aria-describedby", `${id} ${control.getAttribute("aria-describedby") ?? ""}`);
    control.dataset.refused = id;
  }
  control.ariaInvalid = "true";
  byId(control.dataset.refused).append(`${words} `);
}

/** Put each message beside its field, and give those that have none. */
function showAtFields(form, error) {
  if (error.status !== 400 || !error.body) return explain(error);
  const homeless = problemsIn(error.body).filter(([member, message]) => {
    const control = controlFor(form, member);
    if (control) refuseAt(control, describe([[member, message]], (name) => labelIn(form, name)));
    return !control;
  });
  form.querySelector("[data-refused]")?.focus();
  return homeless.length > 0 && describe(homeless, (member) => labelIn(form, member));
}

/** Run `act(formData, submitter)` when the form is sent. What it throws is shown at the fields, or in `problem`, or as a toast. */
export function onSubmit(form, act, problem) {
  function report(error) {
    const words = showAtFields(form, error);
    if (!words) return;
    if (!problem?.isConnected) return toast(words, "error");
    patch(problem, words);
    problem.scrollIntoView({ block: "nearest" });
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    alone(form, () => {
      clearRefusals(form);
      if (problem) patch(problem);
      return act(new FormData(form), event.submitter);
    }, report);
  });
}
