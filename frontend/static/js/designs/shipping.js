// Taking a design out of the editor: as tables in this cluster, or as a file.

import { confirmDialog } from "../lib/dialogs.js";
import { h, icon } from "../lib/dom.js";
import { choice } from "../lib/fields.js";
import { notice } from "../lib/parts.js";
import { count } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { base, flush } from "./saving.js";
import { designId } from "./store.js";

const ROUTE = `designs/${designId}/`;
const ACTIONS = {
  create: ["ok", "New"], keep: ["neutral", "Already as designed"], incomplete: ["warning", "Keys need attention"],
  update: ["info", "Changed in place"], replace: ["error", "Must be replaced"],
};

const consent = (name, words, attributes) => choice(words, { name, ...attributes });

function tablePlan({ name, action, new_samples: added, deleted_samples: deleted, changes, notes, obstacles }) {
  const [tone, words] = ACTIONS[action];
  const loses = changes.some((change) => change.destructive);
  return h("section", { class: "stack plan" },
    h("div", { class: "row" }, h("h3", { class: "mono" }, name), h("span", { class: ["badge", tone] }, words), h("span", { class: "muted push" }, `${count(added, "sample")} to load`)),
    changes.length > 0 && h("ul", {}, changes.map((change) =>
      h("li", {}, change.text, " ", change.destructive && h("span", { class: "badge error" }, icon("warning"), "Loses data")))),
    deleted > 0 && h("p", { class: "muted" }, `Left out, as deleted from the table: ${count(deleted, "sample")}.`),
    notes.map((note) => notice("info", note)),
    obstacles.map((obstacle) => notice("error", obstacle)),
    action === "replace" && consent("replace", `Delete ${name} with every item in it, and create it again`, { value: name, required: true }),
    action === "update" && loses && consent("accept", "Make these changes, though data is lost", { required: true }));
}

/** Shows the plan, and resolves to a report of what was done, if anything was. */
export async function deploy() {
  await flush();
  const { revision } = base;
  const { plan, tables, warnings } = await rest("GET", `${ROUTE}deploy/`);
  const staying = tables.filter((table) => !["create", "replace"].includes(table.action));
  const anyHas = (member) => staying.some((table) => table[member] > 0);
  let done;

  async function carryOut(form) {
    const choices = Object.fromEntries(["overwrite", "reload", "rekey"].map((name) => [name, form.has(name)]));
    try {
      done = await rest("POST", `${ROUTE}deploy/`, { revision, plan, update: true, replace: form.getAll("replace"), ...choices });
    } catch (error) {
      const isOutdated = error.body?.done || (error.status === 409 && error.body.plan !== plan);
      throw isOutdated ? new Error(`${error.message} Cancel and deploy again to see the plan as it is now.`) : error;
    }
  }

  await confirmDialog({
    title: "Deploy to this cluster",
    body: [
      tables.map(tablePlan),
      warnings.map((warning) => notice("warning", warning)),
      anyHas("different_keys") && consent("rekey", "Rewrite index keys that differ from the templates"),
      anyHas("deleted_samples") && consent("reload", "Load the deleted samples again"),
      anyHas("samples") && consent("overwrite", `Let samples replace items that have the same key${anyHas("deleted_samples") ? ", and load the deleted ones" : ""}`),
    ],
    confirmLabel: "Deploy",
    danger: tables.some((table) => table.action === "replace"),
    action: carryOut,
  });
  return done;
}

export const deployedNotice = ({ tables, done, loaded, skipped, deleted, warnings }) => h("div", { class: "stack tight" },
  notice("ok", h("span", {},
    `Deployed, and loaded ${count(loaded, "sample")}`, skipped > 0 && `; ${skipped} already had an item with their key`, deleted > 0 && `; ${deleted} stayed deleted`, ". Query ",
    tables.map((name, place) => [place > 0 && ", ", h("a", { href: `/tables/${name}/` }, name)]), ".")),
  warnings.map((warning) => notice("warning", warning)),
  done.length > 0 && h("details", {}, h("summary", {}, "What was done"), h("ul", {}, done.map((step) => h("li", {}, step)))));

/** Fetched and not linked to, so that a refusal is shown in the dialog instead of being saved. */
async function download(format) {
  const response = await fetch(`/api/v1/${ROUTE}export/${format}/`);
  if (!response.ok) throw new Error((await response.json().catch(() => null))?.detail ?? `The console answered ${response.status}.`);
  const [, name = format] = response.headers.get("Content-Disposition")?.match(/filename="([^"]+)"/) ?? [];
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function shortfall({ omissions, refusal }) {
  if (refusal) return [notice("error", refusal)];
  if (!omissions.length) return [notice("ok", "The file carries the whole design.")];
  return [h("h3", {}, "What this file does not carry"), h("ul", {}, omissions.map((each) => h("li", {}, each)))];
}

export async function exportDesign() {
  await flush();
  const { results } = await rest("GET", `${ROUTE}export/`);
  const lacking = h("div", { class: "stack tight omissions", role: "status" }, shortfall(results[0]));
  const option = (format, place) => h("label", { class: "choice option" },
    h("input", { type: "radio", name: "format", value: format.name, checked: place === 0, onchange: () => lacking.replaceChildren(...shortfall(format)) }),
    h("span", {}, h("strong", {}, format.title), h("span", { class: "hint" }, format.description)));
  await confirmDialog({
    title: "Export the design",
    body: h("div", { class: "export-choice" }, h("fieldset", { class: "stack", "aria-label": "Format" }, results.map(option)), lacking),
    confirmLabel: "Download",
    action: (form) => download(form.get("format")),
  });
}
