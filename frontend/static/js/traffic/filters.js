// The window, table and application that a page of patterns shows. They are kept in its address.

export const WINDOWS = new Map([[60, "1 min"], [900, "15 min"], [3600, "1 hour"], [86400, "24 hours"], [604800, "7 days"]]);

const DEFAULT_WINDOW_S = 3600;
const LONG_WINDOWS_PAUSE_MS = 30_000;
const FILTERS = ["seconds", "table", "application"];
const listeners = [];

/** Those that are set, named as `GET patterns/` names them. */
export const filters = () =>
  Object.fromEntries([...new URLSearchParams(location.search)].filter(([name, value]) => FILTERS.includes(name) && value));

export const windowS = () => Number(filters().seconds ?? DEFAULT_WINDOW_S);

/** A long window changes slowly, and takes long to add up. */
export const pauseMs = (usualMs) => (windowS() > DEFAULT_WINDOW_S ? LONG_WINDOWS_PAUSE_MS : usualMs);

/** A query string of the filters with `changes` made, or nothing if none is set. */
export function withFilters(changes = {}) {
  const search = String(new URLSearchParams(Object.entries({ ...filters(), ...changes }).filter(([, value]) => value)));
  return search && `?${search}`;
}

export const onFilters = (listener) => listeners.push(listener);

/** An empty value takes the parameter out of the address. */
export function setParameter(name, value) {
  const address = new URL(location);
  if (value) address.searchParams.set(name, value);
  else address.searchParams.delete(name);
  history.replaceState(null, "", address);
  if (FILTERS.includes(name)) for (const listener of listeners) listener();
}
