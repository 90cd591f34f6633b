// The item page: add, edit and delete, and what the user is asked when another writer got there first.

import { confirmDialog } from "../lib/dialogs.js";
import { may } from "../lib/roles.js";
import { byId, h } from "../lib/dom.js";
import { siblingsNotice } from "../leaderless/marks.js";
import { explain } from "../lib/forms.js";
import { notice, toast } from "../lib/parts.js";
import { blankItem, readDraft, showDraft, switchView, viewButtons } from "./draft.js";
import { Changed, KeyTaken, add, changesKey, load, move, remove, replace } from "./saving.js";
import { hasHistory, historyUrl, itemUrl, keyFromParameters, keyOf, keyToParameters, lastSearchUrl, tableName } from "../lib/current_table.js";
import { comparison, merger } from "./versions.js";

const [editor, heading, problem, siblings, unsaved, saveButton, deleteButton, inspectLink, requestsLink] =
  ["editor", "heading", "problem", "siblings", "unsaved", "save", "delete", "inspect", "requests"].map(byId);

const MAX_TRIES = 10;

// The stored version that the draft started from. Undefined while adding.
let seen;
let isDirty = false;
let isBusy = false;

function setDirty(dirty) {
  isDirty = dirty;
  unsaved.textContent = dirty ? "Unsaved changes" : "";
}

function startFrom(item) {
  showDraft(item);
  setDirty(true);
}

function linkHistory(key) {
  byId("history").hidden = !(key && hasHistory);
  if (key) byId("history").href = historyUrl(key);
}

function open(version) {
  seen = version;
  heading.textContent = may("operator") ? `${seen ? "Edit" : "Add"} item` : "Item";
  deleteButton.hidden = inspectLink.hidden = requestsLink.hidden = !seen;
  if (seen) inspectLink.search = new URLSearchParams([["table", tableName], ...keyToParameters(seen.key)]);
  if (seen) requestsLink.search = new URLSearchParams([["table", tableName], ...keyToParameters(seen.key).map(([, text]) => ["key", text])]);
  linkHistory(seen?.key);
  siblings.replaceChildren(...siblingsNotice(seen?.siblings, startFrom));
  editor.hidden = false;
  history.replaceState(null, "", itemUrl(seen?.item));
  showDraft(seen?.item ?? blankItem());
  setDirty(false);
}

function report(words, ...details) {
  problem.replaceChildren(notice("error", words), ...details);
  problem.focus();
}

/** Run one action at a time. The draft cannot be edited meanwhile, and survives a failure. */
async function attempt(action) {
  if (isBusy) return;
  const focused = document.activeElement;
  editor.inert = isBusy = true;
  problem.replaceChildren();
  try {
    await action();
  } catch (error) {
    if (error instanceof KeyTaken) {
      const link = h("a", { href: itemUrl(error.stored.key), target: "_blank" }, "open the stored item in a new tab");
      report([error.message, " Choose another key, or ", link, "."], comparison(["Your version", "Stored now"], readDraft(), error.stored.item));
    } else report(explain(error));
  }
  editor.inert = isBusy = false;
  if (!problem.hasChildNodes()) (editor.contains(focused) && focused.isConnected ? focused : saveButton).focus();
}

const ask = (title, words, details, options) => confirmDialog({ title, body: [h("p", {}, words), details], ...options });

/** The item to save over `stored`, or undefined if the user would rather go on editing. */
async function reconcile(base, mine, stored, settled) {
  if (!stored.item) {
    const words = "Nothing was saved. You can store your version as a new item.";
    return (await ask("Another writer deleted this item", words, null, { confirmLabel: "Save it again" })) ? mine : undefined;
  }
  const { clashes, element, merged } = merger(base, mine, stored.item, settled);
  if (clashes.length === 0) return merged();
  let item;
  const words = "Nothing was saved. You both changed these attributes. A value of yours that you choose is saved even if they change it again.";
  await ask("Another writer changed this item", words, element, {
    confirmLabel: "Save the chosen values",
    action: (choices) => (item = merged(choices)),
  });
  return item;
}

/** Write the draft over whatever others have changed meanwhile. Undefined if the user would rather go on editing. */
async function write(draft) {
  if (!seen) return add(draft);
  const isMove = await changesKey(seen, draft);
  const words = "You changed the key. The item will be stored under the new key, and then removed from the old one.";
  if (isMove && !(await ask("Move this item?", words, null, { confirmLabel: "Move item" }))) return undefined;
  const settled = new Set();
  let item = draft;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    try {
      return await (isMove ? move : replace)(seen, item);
    } catch (error) {
      if (!(error instanceof Changed)) throw error;
      item = await reconcile(seen.item, item, error.stored, settled);
      if (!item) return undefined;
      seen = error.stored;
      showDraft(item);
    }
  }
  throw new Error("Nothing was saved, as another writer got there first every time. Save again.");
}

async function save() {
  const item = readDraft();
  keyOf(item);
  const saved = await write(item);
  if (!saved) return;
  // Reading it back shows numbers as they are stored. If that fails, the write still stands.
  const reread = await load(saved.key).catch(() => saved);
  open(reread.item ? reread : saved);
  if (seen.siblings?.length > 1) toast("Saved. Another version had arrived meanwhile, and it is kept beside yours.", "warning");
  else toast("Saved.");
}

async function destroy() {
  if (!(await ask("Delete this item?", hasHistory ? "It can be put back from its history." : "This cannot be undone.", null, { confirmLabel: "Delete item", danger: true }))) return;
  try {
    await remove(seen);
  } catch (error) {
    if (!(error instanceof Changed)) throw error;
    if (error.stored.item) {
      const versions = comparison(["As you loaded it", "Stored now"], seen.item, error.stored.item);
      if (!(await ask("Another writer changed this item", "Nothing was deleted.", versions, { confirmLabel: "Delete it anyway", danger: true }))) return;
      // With no context, or an item that is written often could never be deleted.
      await remove({ key: seen.key });
    }
  }
  setDirty(false);
  location.assign(lastSearchUrl());
}

async function start() {
  const key = keyFromParameters(new URLSearchParams(location.search));
  const stored = key && (await load(key));
  open(stored?.item && stored);
  if (!stored) editor.querySelector(".content :enabled")?.focus();
  else if (!stored.item) {
    showDraft(key);
    linkHistory(key);
    report("No item has this key. It may have been deleted. Saving adds it.");
  }
}

for (const link of document.querySelectorAll("[data-back]")) link.href = lastSearchUrl();
for (const button of viewButtons) button.addEventListener("click", () => attempt(() => switchView(button.dataset.view)));
deleteButton.addEventListener("click", () => attempt(destroy));
editor.addEventListener("input", () => setDirty(true));
editor.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(save);
});
addEventListener("beforeunload", (event) => isDirty && event.preventDefault());

start().catch((error) => report(`The item could not be loaded. ${error.message}`));
