// Keeps a page that the server draws up to date, for as long as it has an element with data-refresh-ms.

import { h, icon, patch } from "./dom.js";
import { poll } from "./polling.js";
import { REGION_HEADER } from "./region.js";
import { SANDBOX_HEADER } from "./sandbox.js";
import { RestError } from "./session.js";

const PATIENCE_MS = 10_000;
const content = document.getElementById("content");
const trouble = h("p", { class: "notice warning", role: "status" }, icon("stale"),
  "This page cannot be updated just now. The work goes on without the console, and the page will catch up.");

async function load() {
  const response = await fetch(location.href, { headers: { ...SANDBOX_HEADER, ...REGION_HEADER }, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  // Signed out, or what the page shows is gone: the server's own page says so best.
  if (response?.redirected || response?.status === 404) location.reload();
  if (!response?.ok || response.redirected) throw new RestError(trouble.textContent, 0);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function draw(fresh) {
  for (const { id, open } of content.querySelectorAll("details[id]")) fresh.getElementById(id)?.toggleAttribute("open", open);
  trouble.remove();
  patch(content, [...fresh.getElementById("content").childNodes]);
}

const pauseMs = () => Number(content.querySelector("[data-refresh-ms]")?.dataset.refreshMs);

if (pauseMs()) poll(load, draw, pauseMs, (error) => error && content.querySelector(".page-header").after(trouble));
