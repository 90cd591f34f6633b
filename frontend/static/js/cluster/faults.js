// The Crash, Freeze, Wipe and Split buttons, those of Regions, and their confirmations.

import { confirmDialog } from "../lib/dialogs.js";
import { h, icon, pageData } from "../lib/dom.js";
import { faultPreview } from "../faults/preview.js";
import { choice, numberField } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { state } from "../lib/feed.js";
import { figure, NODE_FAULTS } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { planView } from "./plans.js";

const DEFAULT_S = 30;
const DEFAULT_DELAY_MS = 2000;
const limits = pageData("fault-limits");

// The button stays focusable when it cannot be used, so that focus survives its own confirmation.
function faultButton({ kind, target, name, label, symbol = kind, small, obstacle }) {
  return h("button", {
    type: "button",
    class: ["button", small && "small"],
    [`data-${kind}`]: target,
    "data-needs": "operator",
    "aria-label": name,
    "aria-disabled": Boolean(obstacle),
    title: obstacle,
  }, icon(symbol), small ? label : name);
}

const nodeFaultButton = (kind) => (node, { small = false } = {}) => {
  const { label, done, symbol } = NODE_FAULTS[kind];
  const isOutside = state.health?.nodes.find(({ name }) => name === node)?.managed === false;
  const obstacle = isOutside
    ? "Ringside did not start this node, so only link faults apply."
    : state.faults.some((fault) => fault.kind === kind && fault.node === node) && `Already ${done}.`;
  return faultButton({ kind, target: node, name: `${label} ${node}`, label, symbol, small, obstacle });
};

export const crashButton = nodeFaultButton("crash");
export const freezeButton = nodeFaultButton("freeze");
export const wipeButton = nodeFaultButton("wipe");

export function splitButton(zone, { small = false } = {}) {
  const obstacle = state.faults.some((fault) => fault.kind === "split" && fault.zone === zone) && "Already split off.";
  return faultButton({ kind: "split", target: zone, name: `Split zone ${zone}`, label: "Split", small, obstacle });
}

const REGION_FAULTS = {
  isolate: { label: "Isolate", name: "Isolate", symbol: "split", explanation: "It goes on serving, but nothing replicates in or out." },
  outage: { label: "Outage", name: "Start an outage in", symbol: "crash", explanation: "Its endpoint fails, and nothing leaves it." },
  "region-lag": { label: "Lag", name: "Add lag to", symbol: "stale", explanation: "Writes into it and out of it arrive late." },
};

export const regionFaultButtons = (region) => Object.entries(REGION_FAULTS).map(([kind, { label, name, symbol }]) => {
  const obstacle = state.faults.some((fault) => fault.kind === kind && fault.region === region) && "Already in force.";
  return faultButton({ kind, target: region, name: `${name} ${region}`, label, symbol, small: true, obstacle });
});

/** A link to the Faults page, aimed at a node. */
export const otherFaultsLink = (node) =>
  h("a", { class: "button", "data-needs": "operator", href: `/faults/?${new URLSearchParams({ kind: "slow", node })}` }, "More faults");

function confirmFault(button, fault, explanation, more) {
  // A wipe's plan already says what data is at risk.
  const preview = faultPreview({ withRisk: fault.kind !== "wipe" });
  preview.update({ ...fault, seconds: DEFAULT_S });
  confirmDialog({
    title: `${button.ariaLabel}?`,
    body: [
      h("p", {}, explanation),
      preview.element,
      numberField("Duration in seconds", `At most ${figure(limits.max_seconds)}. You can end it early from the banner.`,
        { name: "seconds", min: 1, max: limits.max_seconds, value: DEFAULT_S }),
      more,
    ],
    confirmLabel: button.ariaLabel,
    danger: true,
    action: (form) => rest("POST", "faults/", {
      ...fault,
      seconds: Number(form.get("seconds")),
      ...(form.has("force") && { force: true }),
      ...(form.has("delay_ms") && { delay_ms: Number(form.get("delay_ms")) }),
    }),
  });
}

onAction("[data-crash]", (button) => {
  const node = button.dataset.crash;
  confirmFault(button, { kind: "crash", node },
    `Every PostgreSQL process of ${node} gets SIGKILL. When the time is up, it starts again from its disk and catches up.`);
});

onAction("[data-freeze]", (button) => {
  const node = button.dataset.freeze;
  confirmFault(button, { kind: "freeze", node },
    `Every PostgreSQL process of ${node} gets SIGSTOP, so calls to it hang. When the time is up, it goes on from where it was.`);
});

onAction("[data-wipe]", (button) => {
  const node = button.dataset.wipe;
  confirmFault(button, { kind: "wipe", node },
    `${node} gets SIGKILL and its files are deleted. When the time is up, it starts with an empty disk and is refilled from the other replicas.`,
    [
      planView(() => ({ kind: "wipe", node })),
      choice("Wipe even if data may be lost for good", { name: "force", "data-no-draft": true }),
    ]);
});

onAction("[data-split]", (button) => {
  const zone = button.dataset.split;
  confirmFault(button, { kind: "split", zone },
    `Nothing passes between zone ${zone} and the other zones. Its nodes keep running, and clients inside it can still make eventually consistent reads.`);
});

for (const [kind, { explanation }] of Object.entries(REGION_FAULTS)) {
  onAction(`[data-${kind}]`, (button) => {
    const delay = kind === "region-lag" && { delay_ms: DEFAULT_DELAY_MS };
    confirmFault(button, { kind, region: button.getAttribute(`data-${kind}`), ...delay }, `${explanation} Afterwards, the Regions catch up.`,
      delay && numberField("Delay in milliseconds", null, { name: "delay_ms", min: 1, value: DEFAULT_DELAY_MS }));
  });
}
