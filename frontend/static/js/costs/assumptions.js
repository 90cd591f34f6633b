// The controls for what a bill assumes.

import { h } from "../lib/dom.js";
import { control } from "./fields.js";

export const CLASSES = [["STANDARD", "Standard"], ["STANDARD_INFREQUENT_ACCESS", "Standard-IA"]];

export const TARGET = { name: "target_percent", label: "Scaling target, %", value: 70, min: 20, max: 90, step: 1, required: true };

const MODES = [
  ["on_demand", "On demand"],
  ["provisioned", "Provisioned"],
  ["auto_scaled", "Auto-scaled"],
  ["reserved_1y", "Reserved, 1 year"],
  ["reserved_3y", "Reserved, 3 years"],
];

const OWN = [
  { name: "own_regions", label: "Bill imported replicas", type: "checkbox" },
  { name: "own_recovery", label: "Bill imported recovery", type: "checkbox" },
];

/** With `hasTables`, the mode, the class, the Regions and recovery can be left to each table. */
export function assumptionControls(hasTables) {
  const own = hasTables ? [["", "As defined"]] : [];
  return h("div", { class: "card-body cost-fields" }, [
    { name: "mode", label: "Pay", options: [...own, ...MODES] },
    { name: "table_class", label: "Price as class", options: [...own, ...CLASSES] },
    { name: "peak_ratio", label: "Peak ÷ mean traffic", value: 2, min: 1, max: 1000 },
    TARGET,
    { name: "regions", label: hasTables ? "Regions, at least" : "Regions", value: 1, min: 1, max: 40, step: 1 },
    { name: "stream_reads_per_s", label: "Stream reads/s", value: 0, max: 1e6 },
    { name: "backups", label: "Backups kept", value: 0, max: 10000, step: 1 },
    { name: "restores", label: "Restores a month", value: 0, max: 10000, step: 1 },
    { name: "free_tier", label: "Free tier", type: "checkbox" },
    { name: "point_in_time_recovery", label: `Point-in-time recovery${hasTables ? " for all" : ""}`, type: "checkbox" },
    ...(hasTables ? OWN : []),
  ].map(control));
}
