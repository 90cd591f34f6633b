// The PartiQL tab. A statement may write, so it is never kept in the address, and runs only when asked to.

import { byId, h } from "../lib/dom.js";
import { storage } from "../lib/drafts.js";
import { onSubmit } from "../lib/forms.js";
import { numberIn } from "../lib/number_fields.js";
import { empty } from "../lib/parts.js";
import { rest } from "../lib/rest.js";
import { counted, exact } from "../lib/words.js";
import { EXAMPLES } from "./examples.js";
import { blank, valueInput } from "../lib/value_inputs.js";
import { failure, grid } from "./results.js";
import { keys, tableName } from "../lib/current_table.js";
import { attribute } from "../lib/values.js";

const DRAFT = `partiql ${tableName}`;
const MAX_PARAMETER_FIELDS = 200;
const QUOTED_OR_COMMENT = /'[^']*'?|"[^"]*"?|--.*|\/\*[^]*?(?:\*\/|$)/g;
const [form, examples, parameters, results, rows, cost, pageNumber, previous, next] =
  ["partiql", "examples", "parameters", "results", "rows", "cost", "page-number", "previous", "next"].map(byId);
const fields = form.elements;

// Inputs outlive their question mark, so that retyping the statement loses nothing.
let inputs = [];
// The request that is shown, the token of each page up to the one shown, and the token of the one after.
let shown = { request: undefined, tokens: [], nextToken: undefined };

const bare = (statement) => statement.replace(QUOTED_OR_COMMENT, " ");
const isRead = (statement) => /^\s*select\b/i.test(bare(statement));
const parameterCount = () => Math.min(bare(fields.statement.value).split("?").length - 1, MAX_PARAMETER_FIELDS);

function parameterLine(value, index) {
  const input = valueInput(value, `parameter ${index + 1}`);
  return { element: h("div", { class: "member" }, h("span", { class: "mono" }, `Parameter ${index + 1}`), input.type, input.content, input.nested), read: input.read };
}

function showParameters() {
  const count = parameterCount();
  while (inputs.length < count) inputs.push(parameterLine(blank("S"), inputs.length));
  parameters.replaceChildren(...inputs.slice(0, count).map((input) => input.element));
}

function fill(statement, values) {
  fields.statement.value = statement;
  inputs = values.map(parameterLine);
  showParameters();
}

function readRequest() {
  const request = { Statement: fields.statement.value, ReturnConsumedCapacity: "TOTAL" };
  if (parameterCount()) request.Parameters = inputs.slice(0, parameterCount()).map((input) => input.read());
  return isRead(request.Statement) ? { ...request, Limit: numberIn(fields.size), ConsistentRead: fields.consistent.checked } : request;
}

function outcome({ Items: items = [], NextToken: nextToken, ConsumedCapacity: capacity }, request) {
  if (items.some((item) => Object.keys(item).length)) {
    const canBeOpened = capacity?.TableName === tableName && items.every((item) => keys.every(({ name, type }) => attribute(item, name)?.[type] !== undefined));
    return grid(items, canBeOpened ? keys : []);
  }
  if (!isRead(request.Statement)) return empty("check", "The statement ran", "It returned no item. An UPDATE or DELETE can return one with RETURNING.");
  if (items.length) return empty("search", "Nothing to show", `The ${counted(items.length, "item")} found had none of the selected attributes.`);
  if (nextToken) return empty("search", "Nothing on this page matches", "The condition left out every item that was read. Later pages may hold matches.");
  return empty("search", shown.tokens.length ? "No more items" : "No item matches", "The statement has read all that it could find.");
}

async function run(request, tokens) {
  if (results.ariaBusy === "true") return;
  results.ariaBusy = true;
  shown = { request, tokens };
  try {
    const reply = await rest("POST", "statements/execute/", { ...request, NextToken: tokens.at(-1) });
    const units = reply.ConsumedCapacity?.CapacityUnits;
    shown.nextToken = reply.NextToken;
    rows.replaceChildren(outcome(reply, request));
    cost.textContent = [
      `${exact(reply.Items?.length ?? 0)} returned`,
      units !== undefined && counted(units, isRead(request.Statement) ? "read unit" : "write unit"),
    ].filter(Boolean).join(" · ");
  } catch (error) {
    rows.replaceChildren(failure(error.body?.code ?? "The statement failed", error));
    cost.textContent = "";
  }
  pageNumber.textContent = tokens.length || shown.nextToken ? `Page ${tokens.length + 1}` : "";
  previous.ariaDisabled = !tokens.length;
  next.ariaDisabled = !shown.nextToken;
  results.ariaBusy = false;
}

for (const { label, text, types } of EXAMPLES) {
  function use() {
    fill(text, types.map(blank));
    (parameters.querySelector(".content :enabled") ?? fields.statement).focus();
  }
  examples.append(h("button", { type: "button", class: "button small", "data-needs": !text.startsWith("SELECT") && "operator", onclick: use }, label));
}
fields.statement.addEventListener("input", showParameters);
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.defaultPrevented) return;
  event.preventDefault();
  form.requestSubmit();
});
onSubmit(form, () => run(readRequest(), []));
addEventListener("pagehide", () => storage.set(DRAFT, [fields.statement.value, inputs.slice(0, parameterCount()).map((input) => input.read())]));
next.addEventListener("click", () => shown.nextToken && run(shown.request, [...shown.tokens, shown.nextToken]));
previous.addEventListener("click", () => shown.tokens.length && run(shown.request, shown.tokens.slice(0, -1)));

fill(...(storage.get(DRAFT) ?? [EXAMPLES[0].text, []]));
