// Says so when the sandbox that the page shows is gone, as it is once a `ringside run` ends.

import { byId, h } from "../lib/dom.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { sandboxId } from "../lib/sandbox.js";

const REFRESH_MS = 3000;
const banner = byId("sandbox-banner");
const words = banner.querySelector("[aria-live]");
const name = words.querySelector("strong").textContent;

function report(error) {
  if (error?.status !== 404) return;
  banner.classList.replace("info", "error");
  words.replaceChildren(h("strong", {}, name), " has been deleted, or has expired. This page shows what it held.");
}

poll(() => rest("GET", `sandboxes/${sandboxId}/`), () => undefined, REFRESH_MS, report);
