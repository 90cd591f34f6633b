// Small pieces that the Designer's pages share.

import { figure, usd } from "../lib/words.js";

export const unitsOf = ({ read_units: read, write_units: write }) =>
  [read > 0 && `${figure(read)} RCU`, write > 0 && `${figure(write)} WCU`].filter(Boolean).join(" + ") || "–";

export function priceChange(before, after) {
  const gap = after - before;
  return Math.abs(gap) < 0.005 ? "the same price" : `${usd(Math.abs(gap))} ${gap < 0 ? "less" : "more"}`;
}
