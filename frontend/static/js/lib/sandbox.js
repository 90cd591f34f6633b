// The sandbox that this page shows. It names that in every request, whichever the browser has been switched to since.

import { delegate } from "./dom.js";

const meta = document.querySelector("meta[name=sandbox]");

export const sandboxId = meta?.content ?? "0";
export const SANDBOX_HEADER = { "Ringside-Sandbox": sandboxId };

let chosen = sandboxId;

function remember() {
  // biome-ignore lint/suspicious/noDocumentCookie: browsers offer the Cookie Store API only over HTTPS and on loopback.
  document.cookie = `${meta.dataset.cookie}=${chosen}; path=/; samesite=lax`;
}

/** Without `path` it goes to the page's list, as what the page shows may not exist there. */
export function switchTo(id, path = meta.dataset.list) {
  chosen = id;
  remember();
  location.assign(path);
}

// So that this tab's links and reloads stay in its sandbox.
if (meta) {
  for (const type of ["focus", "pointerdown"]) addEventListener(type, remember);
  addEventListener("pageshow", () => {
    chosen = sandboxId;
    remember();
  });
}

delegate("change", "#sandbox-switch", ({ value }) => switchTo(value));
delegate("click", "[data-switch]", ({ dataset }) => switchTo(dataset.switch, dataset.to));
