// Forms that the server draws and the browser itself sends. They are sent once, as their page's user, and keep drafts.

import { h } from "./dom.js";
import { keepDraft, storage } from "./drafts.js";
import { explain } from "./forms.js";
import { toast } from "./parts.js";
import { regionName } from "./region.js";
import { sandboxId } from "./sandbox.js";
import { renewToken, userId } from "./session.js";

const drafts = new Map();
let isSending = false;

async function post(form, submitter) {
  const isSignOut = form.action.endsWith("/sign-out/");
  isSending = true;
  try {
    form.elements.csrfmiddlewaretoken.value = await renewToken();
  } catch (error) {
    isSending = false;
    if (isSignOut && error.status === 401) location.reload();
    else toast(explain(error), "error");
    return;
  }
  sessionStorage.removeItem("redirected");
  if (isSignOut) sessionStorage.clear();
  else storage.set("sent", drafts.get(form)?.place() ?? null);
  const pressed = form.appendChild(h("input", { type: "hidden", name: submitter?.name, value: submitter?.value }));
  const sandbox = form.appendChild(h("input", { type: "hidden", name: "sandbox", value: isSignOut ? "0" : sandboxId }));
  const region = form.appendChild(h("input", { type: "hidden", name: "in_region", value: isSignOut ? "" : regionName }));
  form.submit();
  for (const added of [pressed, sandbox, region]) added.remove();
}

// On the window, so that a page's own checks come first.
addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  if (event.target.method === "get") drafts.get(event.target)?.forget();
  if (event.target.method !== "post") return;
  event.preventDefault();
  if (!isSending) post(event.target, event.submitter);
});

// The user has come back, or has stopped the browser from sending.
for (const [source, type] of [[window, "pageshow"], [window.navigation, "navigateerror"]]) source?.addEventListener(type, () => { isSending = false; });

/** Only a redirect follows a save. After a refusal, an error page or no answer at all, the draft stays. */
function settleSent() {
  const isSaved = sessionStorage.getItem("redirected") && !document.querySelector("main > .notice.error[role=status]");
  if (storage.get("sent") && isSaved) storage.set(storage.get("sent"), null);
  storage.set("sent", null);
}

addEventListener("pageshow", ({ persisted }) => persisted && settleSent());
addEventListener("DOMContentLoaded", () => {
  if (!userId) return;
  settleSent();
  for (const [place, form] of document.querySelectorAll("main form:is([method=post], [role=search])").entries()) drafts.set(form, keepDraft(form, place, { isFromServer: true }));
});
