// How states and figures are put into words, the same on every page.

const number = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const small = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const share = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const SIZE_UNITS = ["bytes", "KB", "MB", "GB", "TB"];

export const STATES = {
  live: { tone: "ok", label: "Live" },
  suspect: { tone: "warning", label: "Suspect" },
  down: { tone: "error", label: "Down" },
  joining: { tone: "info", label: "Joining" },
  leaving: { tone: "info", label: "Leaving" },
  healthy: { tone: "ok", label: "Healthy" },
  degraded: { tone: "warning", label: "Degraded" },
  under_replicated: { tone: "warning", label: "Under-replicated" },
  unavailable: { tone: "error", label: "Unavailable" },
  current: { tone: "ok", label: "Current" },
  behind: { tone: "warning", label: "Behind" },
  damaged: { tone: "error", label: "Damaged" },
  unreachable: { tone: "error", label: "Unreachable" },
  lost: { tone: "error", label: "Disk lost" },
};

export const NODE_FAULTS = {
  freeze: { label: "Freeze", done: "frozen", symbol: "stale" },
  crash: { label: "Crash", done: "crashed", symbol: "crash" },
  wipe: { label: "Wipe", done: "wiped", symbol: "trash" },
  corrupt: { label: "Corrupt", done: "down, with damaged rows", symbol: "crash" },
  "roll-back": { label: "Roll back", done: "to be rolled back", symbol: "stale" },
};

/** A dash stands for a figure that is not known, which is not the same as zero. */
export const figure = (value) => (value === null || value === undefined ? "–" : (value < 100 ? small : number).format(value));

export const count = (amount, noun, plural = `${noun}s`) => `${figure(amount)} ${amount === 1 ? noun : plural}`;

/** A figure that must not be rounded. */
export const exact = (value) => value.toLocaleString("en", { maximumFractionDigits: 12 });

export const counted = (amount, noun) => `${exact(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const percent = (fraction) => share.format(fraction);

export function usd(amount) {
  if (amount === null || amount === undefined) return figure(null);
  return amount > 0 && amount < 0.005 ? "< $0.01" : dollars.format(amount);
}

/** A KB is 1,024 bytes, as in DynamoDB's limits and prices. */
export function size(bytes) {
  if (bytes === null || bytes === undefined) return figure(null);
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZE_UNITS.length - 1);
  return `${figure(bytes / 1024 ** power)} ${SIZE_UNITS[power]}`;
}

export const milliseconds = (ms) => `${ms.toFixed(1)} ms`;

export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);

export const clock = (unixS) => new Date(unixS * 1000).toLocaleTimeString("en-GB");

/** A date and time as the server writes them, but local. `at` is in Unix seconds or ISO 8601. */
export const moment = (at) => new Date(typeof at === "number" ? at * 1000 : at).toLocaleString("sv");

export function duration(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

/** The cluster in one word, and the reason in one line. */
export const verdict = ({ state, reason }) => ({ ...STATES[state], reason });
