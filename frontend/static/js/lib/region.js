// The Region that this page shows. It names that in every request, as it does its sandbox.

import { delegate } from "./dom.js";

const meta = document.querySelector("meta[name=region]");

/** Empty if the cluster has only one. */
export const regionName = meta?.content ?? "";
export const REGION_HEADER = regionName ? { "Ringside-Region": regionName } : {};

let chosen = regionName;

function remember() {
  // biome-ignore lint/suspicious/noDocumentCookie: browsers offer the Cookie Store API only over HTTPS and on loopback.
  document.cookie = `${meta.dataset.cookie}=${chosen}; path=/; samesite=lax`;
}

// So that this tab's links and reloads stay in its Region, also if a link's ?region= chose that.
if (meta) {
  remember();
  for (const type of ["focus", "pointerdown"]) addEventListener(type, remember);
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) chosen = regionName;
    remember();
  });
}

// It goes to the page's list, as what the page shows may not exist there.
delegate("change", "#region-switch", ({ value }) => {
  chosen = value;
  remember();
  location.assign(meta.dataset.list || location.pathname);
});
