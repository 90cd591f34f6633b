// The item grid's Update and Delete. Both only ask for a preview, and lead to its page.

import { call, replication } from "../lib/current_table.js";
import { confirmDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { textField } from "../lib/fields.js";
import { blank, textInput, valueInput } from "../lib/value_inputs.js";
import { attribute, unpack } from "../lib/values.js";
import { counted } from "../lib/words.js";
import { openEdit } from "./parts.js";

const chosen = ({ operation, request, keys }) => (keys ? { Keys: keys } : { [operation]: request });

/** Text where a number was would spoil every item, so a value starts with the type that its place suggests. */
function likelyType(expression, placeholder, rows) {
  const [, name, operator] = expression.match(new RegExp(String.raw`(\w+)\)?\s*([-+=,]?)\s*${placeholder}\b`)) ?? [];
  if (!name) return "S";
  if (operator === "+" || operator === "-") return "N";
  const seen = rows.map((row) => attribute(row, name)).find((value) => value && !value.NULL);
  return seen ? unpack(seen)[0] : operator ? "S" : "N";
}

/** A field for each placeholder of the expression. It outlives its placeholder, so that retyping loses nothing. */
function placeholderFields(rows) {
  const element = h("div", { class: "placeholders" });
  const lines = new Map();
  let used = [];

  function lineOf(placeholder, expression) {
    const input = placeholder.startsWith("#")
      ? textInput(placeholder.slice(1), { "aria-label": `Attribute for ${placeholder}` })
      : valueInput(blank(likelyType(expression, placeholder, rows)), placeholder);
    const cells = input.element ?? [input.type, input.content, input.nested];
    return { element: h("div", { class: "member" }, h("span", { class: "mono" }, placeholder), cells), read: input.read };
  }

  function follow({ target }) {
    used = [...new Set(target.value.match(/[#:]\w+/g))];
    for (const placeholder of used) if (!lines.has(placeholder)) lines.set(placeholder, lineOf(placeholder, target.value));
    element.replaceChildren(...used.map((placeholder) => lines.get(placeholder).element));
  }

  function read(sign) {
    const meanings = used.filter((one) => one.startsWith(sign)).map((one) => [one, lines.get(one).read()]);
    return meanings.length > 0 ? Object.fromEntries(meanings) : undefined;
  }

  return { element, follow, read };
}

function update(target) {
  const { element, follow, read } = placeholderFields(target.rows);
  return confirmDialog({
    title: target.keys ? `Update ${counted(target.keys.length, "selected item")}` : `Update all that this ${target.operation.toLowerCase()} matches`,
    body: [
      textField("Update expression", ["Such as ", h("code", {}, "SET #status = :new REMOVE draft"), " or ", h("code", {}, "ADD stock :more"), "."],
        { name: "expression", class: "mono", required: true, oninput: follow }),
      element,
      h("p", { class: "hint" }, "You see the count, examples and the cost before anything is written."),
    ],
    confirmLabel: "Preview",
    async action(values) {
      const change = { UpdateExpression: values.get("expression"), ExpressionAttributeNames: read("#"), ExpressionAttributeValues: read(":") };
      openEdit(await call("bulk-edits", { ...chosen(target), Update: change }));
    },
  });
}

const remove = async (target) => openEdit(await call("bulk-edits", { ...chosen(target), Delete: true }));

// A leaderless table has no conditions. The grid need not read again, as these leave the page.
const isOffered = ({ asOf }) => !(asOf || replication);

export const BULK_ACTIONS = [
  { label: "Update…", symbol: "edit", needs: "operator", isOffered, run: update },
  { label: "Delete…", symbol: "trash", needs: "operator", isOffered, run: remove },
];
