// Money, sizes and shares in words.

import { figure } from "../lib/words.js";

const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const share = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });

export function usd(amount) {
  if (amount === null || amount === undefined) return "–";
  return amount > 0 && amount < 0.005 ? "< $0.01" : dollars.format(amount);
}

export const percent = (fraction) => share.format(fraction);

export function size(bytes) {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log2(bytes) / 10)));
  return `${figure(bytes / 1024 ** power)} ${units[power]}`;
}

export const subject = (index) => (index === null ? "Table" : `Index ${index}`);
