// The editor's frame: its tabs, the price, and drawing everything again after each edit.

import { drawEstimate } from "../costs/estimate.js";
import { mountVerify } from "../costs/verify.js";
import { byId, h, icon, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { empty, notice } from "../lib/parts.js";
import { usd } from "../lib/words.js";
import { analyse, analysis, analysisError, isFresh } from "./analysis.js";
import { saveTrouble } from "./conflict.js";
import { append, button, fillControls, pressable, text } from "./controls.js";
import { entitiesForm } from "./entities.js";
import { advicePanel } from "./findings.js";
import { guide } from "./guide.js";
import { keysForm } from "./keys.js";
import { freeName, newTable, renamed } from "./model.js";
import { priceChange } from "./parts.js";
import { patternsPanel } from "./patterns.js";
import { samplesPanel } from "./samples.js";
import { flush, isDirty, leaveForNew, load, saveError, saveSoon, theirs } from "./saving.js";
import { deploy, deployedNotice, exportDesign } from "./shipping.js";
import { canRedo, canUndo, design, designId, onChange, redo, set, undo } from "./store.js";
import { open, tablePlace, view } from "./view.js";

const inTables = (list) => design.tables.reduce((sum, table) => sum + table[list].length, 0);

/** A panel about one table, under the choice of which. */
const ofTable = (draw) => () => {
  const place = tablePlace();
  const add = () => append(["tables"], newTable(freeName("Table", design.tables)), (table) => open({ tab: "keys", table }));
  const adder = (kind) => button("tables", "Add table", add, { symbol: "plus", class: kind });
  if (!design.tables.length) return h("section", { class: "card" }, empty("table", "No tables", "One is often enough: entities can share it.", adder("primary")));
  const choice = ({ name }, table) => pressable(["table", table], () => open({ table, entity: 0 }), { "aria-pressed": table === place }, name || "Unnamed");
  return [
    (design.tables.length > 1 || view.tab === "keys") && h("div", { class: "row", "data-key": "tables" },
      h("div", { class: "segmented", role: "group", "aria-label": "Tables" }, design.tables.map(choice)), adder("small quiet")),
    draw(place),
  ];
};

const besideSamples = (form) => (place) => h("div", { class: "workbench" }, h("div", { class: "stack tight" }, form(place)), h("div", { class: "preview", tabindex: 0 }, samplesPanel(place, { isBeside: true })));

const TABS = new Map(Object.entries({
  patterns: { title: "Patterns", size: () => design.patterns.length, draw: patternsPanel },
  entities: { title: "Entities", size: () => inTables("entities"), draw: ofTable(besideSamples(entitiesForm)) },
  keys: { title: "Keys and indexes", draw: ofTable(besideSamples(keysForm)) },
  samples: { title: "Samples", size: () => inTables("samples"), draw: ofTable(samplesPanel) },
  advice: { title: "Advice", size: () => analysis && analysis.problems.length + analysis.advice.length, draw: advicePanel },
  cost: { title: "Cost" },
  verify: { title: "Verify" },
}));

const prices = { now: undefined, before: undefined };
let drawnEstimate;
let deployed;

function price() {
  const monthly = analysis?.estimate.monthly_usd;
  if (monthly !== prices.now) Object.assign(prices, { before: prices.now, now: monthly });
  const hasMoved = Math.abs(prices.now - prices.before) >= 0.005;
  const note = analysisError ? "out of date" : `a month${hasMoved ? `, ${priceChange(prices.before, prices.now)}` : ""}`;
  return pressable("price", () => open({ tab: "cost" }), { class: "price", title: "Show the arithmetic", "aria-busy": !isFresh() },
    h("strong", { id: "price" }, usd(monthly)), h("small", { id: "price-note" }, note));
}

function standing() {
  const [tone, symbol, words] = theirs || saveError ? ["warning", "warning", "Not saved"] : isDirty() ? ["neutral", "stale", "Saving"] : ["ok", "check", "Saved"];
  return [
    h("span", { id: "saved", "data-needs": "operator", class: ["status small", tone] }, icon(symbol), words),
    button("history", "Undo", undo, { symbol: "undo", iconOnly: true, "data-repeats": true, "aria-disabled": !canUndo() }),
    button("history", "Redo", redo, { symbol: "redo", iconOnly: true, "data-repeats": true, "aria-disabled": !canRedo() }),
    price(),
  ];
}

function draw() {
  if (!TABS.has(view.tab)) view.tab = !design.patterns.length && inTables("samples") ? "samples" : "patterns";
  document.title = `${design.name || "Untitled design"} · Ringside`;
  show("name", text(["name"], { class: null, "aria-label": "Design name", placeholder: "Untitled design" }));
  show("description", text(["description"], { class: null, multiline: true, "aria-label": "Description", placeholder: "Add a description" }));
  show("trouble", saveTrouble() || (analysisError && notice("error", `The price and results are out of date. ${analysisError.message}`)));
  show("sections", [...TABS].map(([tab, { title, size }]) =>
    pressable(["tab", tab], () => open({ tab }), { "aria-current": tab === view.tab ? "page" : null }, title, size?.() > 0 && h("span", { class: "badge" }, size()))));
  show("standing", standing());
  show("guide", deployed?.design === design ? deployedNotice(deployed) : guide());
  show("panel", TABS.get(view.tab).draw?.());
  for (const tab of ["cost", "verify"]) byId(`${tab}-panel`).hidden = view.tab !== tab;
  if (view.tab === "cost" && isFresh() && analysis.estimate !== drawnEstimate) {
    drawnEstimate = analysis.estimate;
    drawEstimate(byId("cost-panel"), drawnEstimate, (assumptions) => set(["assumptions"], assumptions));
  }
  fillControls();
}

const ACTIONS = {
  copy: () => flush().catch(() => {}).then(() => leaveForNew(renamed(design, "copy"))),
  export: exportDesign,
  async deploy() {
    const done = await deploy();
    if (done) deployed = { ...done, design };
    draw();
  },
};

function undoByKey(event) {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || event.target.closest("dialog, input:not([type=checkbox]), textarea")) return;
  event.preventDefault();
  (event.shiftKey ? redo : undo)();
}

async function start() {
  onChange(() => {
    analyse();
    saveSoon();
    draw();
  });
  await load();
  document.addEventListener("redraw", draw);
  document.addEventListener("keydown", undoByKey);
  for (const [id, act] of Object.entries(ACTIONS)) onAction(`#${id}`, act);
  // The banners of faults in force stick to the top as well.
  const banners = document.querySelector(".banners");
  new ResizeObserver(() => document.documentElement.style.setProperty("--banners", `${banners.offsetHeight}px`)).observe(banners);
  mountVerify(byId("verify-panel"), designId, flush);
}

start().catch((error) => show("trouble", notice("error", `The design could not be loaded. ${error.message}`)));
