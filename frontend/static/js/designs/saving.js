// Saving as the user works. While somebody else's revision is waiting to be looked at, nothing is sent.

import { toast } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { adopt, design, designId } from "./store.js";
import { redraw } from "./view.js";

const PAUSE_MS = 500;
const RETRY_MS = 3000;
const POLL_MS = 5000;
const ROUTE = `designs/${designId}/`;

/** The stored {revision, design} that the edits started from. */
export let base;
/** A newer one that they have not been merged with. */
export let theirs;
export let saveError;
let timer;
let running;

export const isDirty = () => design !== base?.design;

/** Go on from a stored revision, with `edited` as the design. */
export function rebase(saved, edited = saved.design) {
  [base, theirs, saveError] = [saved, undefined, undefined];
  adopt(edited);
}

async function send() {
  while (isDirty() && !theirs) {
    const sent = design;
    try {
      const { revision } = await rest("PUT", ROUTE, { design: sent, revision: base.revision });
      [base, saveError] = [{ revision, design: sent }, undefined];
    } catch (error) {
      if (error.status === 409) theirs = error.body.current;
      else saveError = error;
      if (error.isPassing) saveSoon(RETRY_MS);
      return;
    }
  }
  saveError = undefined;
}

const save = () => (running ??= send().finally(() => {
  running = undefined;
  redraw();
}));

export function saveSoon(delayMs = PAUSE_MS) {
  clearTimeout(timer);
  timer = setTimeout(save, delayMs);
}

/** Resolves once what is on the page is what is stored, or throws why it is not. */
export async function flush() {
  await save();
  if (theirs) throw new Error("Somebody else has changed this design. Review their changes first.");
  if (saveError) throw new Error(`The design is not saved. ${saveError.message}`);
}

async function lookForTheirs() {
  if (isDirty() || theirs) return;
  const known = base;
  const stored = await rest("GET", ROUTE).catch(() => known);
  if (base !== known || isDirty() || stored.revision === known.revision) return;
  // Their edit could move what is under the cursor, or behind a dialog.
  if (document.activeElement.matches("input, textarea, select, dialog *")) {
    theirs = stored;
    redraw();
  } else {
    rebase(stored);
    toast("Somebody else changed this design. You now see their changes.", "info");
  }
}

export async function load() {
  rebase(await rest("GET", ROUTE));
  poll(lookForTheirs, () => {}, POLL_MS, () => {});
}

/** Store another design and go there, leaving this one as it is stored. */
export async function leaveForNew(next) {
  const { id } = await rest("POST", "designs/", { design: next });
  base = { ...base, design };
  location.assign(`/designs/${id}/${location.search}`);
}

addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());

// Following a link right after an edit should not ask about unsaved work.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]");
  if (!link || !isDirty() || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await save();
  location.assign(link.href);
});
