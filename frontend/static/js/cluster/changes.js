// The buttons that change the ring: add, remove, reweigh, replace and hand over.

import { confirmDialog } from "../lib/dialogs.js";
import { h, icon, pageData } from "../lib/dom.js";
import { Edit } from "../lib/edits.js";
import { choice, numberField, textField } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { state } from "../lib/feed.js";
import { toast } from "../lib/parts.js";
import { rest } from "../lib/rest.js";
import { confirmPlan } from "./plans.js";

const limits = pageData("ring-limits");

const pathOf = (node, action = "") => `nodes/${encodeURIComponent(node.name)}/${action}`;
const urlOf = (form) => (form.get("url") ? { url: form.get("url") } : {});

const weightField = (value) => numberField("Weight", `From 1 to ${limits.max_weight}. A heavier node holds more of its zone's replicas.`,
  { name: "weight", min: 1, max: limits.max_weight, value });

const urlField = (hint, required = false) => textField(required ? "PostgreSQL URL" : "PostgreSQL URL (optional)", hint,
  { name: "url", placeholder: "postgresql://user:password@host:5432/database", "data-no-draft": true, required });

function add() {
  const { zones, nodes } = state.health;
  const size = (zone) => nodes.filter((node) => node.zone === zone).length;
  const names = [...new Set([...zones.map((zone) => zone.name), ...limits.usual_zones])].sort((one, other) => size(one) - size(other));
  const wanted = (form) => ({ zone: form.get("zone"), weight: Number(form.get("weight")) });
  confirmPlan({
    title: "Add a node",
    explanation: "It takes its share of the ranges in the background, and votes in each once it has caught up.",
    fields: [
      h("div", { class: "columns" },
        textField("Zone", "One of the ring's zones, or a new one.", { name: "zone", value: names[0], list: "zone-names", required: true }),
        weightField(1)),
      h("datalist", { id: "zone-names" }, names.map((value) => h("option", { value }))),
      urlField("Left empty, Ringside starts a server. Only link faults apply to one of your own. Its password is never shown again.", !limits.has_launcher),
    ],
    proposal: (form) => ({ kind: "add", ...wanted(form) }),
    confirmLabel: "Add node",
    action: (form) => rest("POST", "nodes/", { ...wanted(form), ...urlOf(form) }),
  });
}

const DIALOGS = {
  reweigh: (node, edit = new Edit({ weight: node.weight }, { labels: { weight: "Weight" } })) => ({
    title: `Change the weight of ${node.name}`,
    explanation: "Replicas of a range stay in different zones, so a node that is alone in its zone may hold every range whatever it weighs.",
    fields: [weightField(node.weight), edit.notice],
    proposal: (form) => ({ kind: "reweigh", node: node.name, weight: Number(form.get("weight")) }),
    confirmLabel: "Change weight",
    action(form) {
      const wanted = { weight: Number(form.get("weight")) };
      return edit.save(wanted, (_changes, seen) => rest("PATCH", pathOf(node), { ...wanted, seen }));
    },
  }),
  handover: (node) => ({
    title: `Hand over the ranges that ${node.name} leads?`,
    explanation: "It keeps its replicas, and leads nothing until you let it. It can then be stopped without a failover.",
    confirmLabel: "Hand over",
    action: () => rest("POST", pathOf(node, "handover/"), {}),
  }),
  replace: (node) => ({
    title: `Replace the disk of ${node.name}?`,
    explanation: `${node.name} keeps its name and its ranges, and is refilled from the other replicas. This cannot be cancelled.`,
    fields: [urlField(node.managed
      ? `Left empty, the files of ${node.name} are deleted and it starts again, empty.`
      : `Left empty, ${node.name} keeps its address, which must now lead to an empty database.`),
    choice("Replace even if data may be lost for good", { name: "force", "data-no-draft": true })],
    confirmLabel: `Replace ${node.name}`,
    danger: true,
    action: (form) => rest("POST", pathOf(node, "replace/"), { ...urlOf(form), force: form.has("force") }),
  }),
  remove: (node) => ({
    title: `Remove ${node.name}?`,
    explanation: `Its replicas move to other nodes first. Then ${node.managed ? "it is stopped and its files are deleted" : "Ringside stops using its database"}.`,
    confirmLabel: `Remove ${node.name}`,
    danger: true,
    action: () => rest("DELETE", pathOf(node)),
  }),
};

function button(kind, node, { label, name = `${label} ${node.name}`, symbol, small, obstacle }) {
  return h("button", {
    type: "button",
    class: ["button", small && "small"],
    "data-change": kind,
    "data-subject": node.name,
    "data-needs": ["handover", "resume"].includes(kind) ? "operator" : "admin",
    "aria-label": name,
    "aria-disabled": Boolean(obstacle),
    title: obstacle,
  }, !small && icon(symbol), label);
}

export function changeButtons(node, { small = false } = {}) {
  const obstacle = node.membership !== "member" && `${node.name} is ${node.membership}. Wait for that move, or cancel it.`;
  return [
    button("reweigh", node, { label: "Reweigh", symbol: "edit", small, obstacle }),
    node.resting
      ? button("resume", node, { label: "Let lead", name: `Let lead: ${node.name}`, symbol: "leader", small })
      : button("handover", node, { label: "Hand over", symbol: "leader", small }),
    button("replace", node, { label: "Replace", symbol: "node", small }),
    button("remove", node, { label: "Remove", symbol: "trash", small, obstacle }),
  ];
}

/** The buttons with which one range is led by a chosen replica, or by its usual one again. */
export const pinButton = (range, replica) => (range.pinned === replica.node
  ? h("button", { type: "button", class: "button small", "data-unpin": range.id, "data-needs": "operator", "aria-label": "Undo the handover" }, "Undo")
  : replica.role === "follower" && !range.moving_to && h("button", {
    type: "button", class: "button small", "data-pin": range.id, "data-needs": "operator", "data-subject": replica.node, "aria-label": `Lead this range from ${replica.node}`,
  }, "Lead"));

onAction("[data-change]", async ({ dataset: { change: kind, subject } }) => {
  if (!state.health) return;
  const node = state.health.nodes.find(({ name }) => name === subject);
  if (kind === "add") add();
  else if (kind === "resume") await rest("DELETE", pathOf(node, "handover/")).then(() => toast(`${subject} may lead again.`));
  else confirmPlan({ proposal: () => ({ kind, node: subject }), ...DIALOGS[kind](node) });
});

onAction("[data-pin]", ({ dataset: { pin: range, subject } }) => confirmDialog({
  title: `Hand range ${range} over to ${subject}?`,
  body: `No data is copied. ${subject} then leads this range whenever it can, until you undo the handover.`,
  confirmLabel: "Hand over",
  action: () => rest("POST", `ranges/${range}/handover/`, { to: subject }),
}));

onAction("[data-unpin]", ({ dataset }) => rest("DELETE", `ranges/${dataset.unpin}/handover/`));
