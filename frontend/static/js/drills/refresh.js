// Keeps a page that the server draws up to date, for as long as it has an element with data-refresh-ms.

import { h, icon, patch } from "../lib/dom.js";

const PATIENCE_MS = 10_000;
const content = document.getElementById("content");
const trouble = h("p", { class: "notice warning", role: "status" }, icon("stale"),
  "This page cannot be updated just now. The work goes on without the console, and the page will catch up.");

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
  // Signed out, or what the page shows is gone: the server's own page says so best.
  if (response.redirected || response.status === 404) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const { id, open } of content.querySelectorAll("details[id]")) fresh.getElementById(id)?.toggleAttribute("open", open);
  trouble.remove();
  patch(content, [...fresh.getElementById("content").childNodes]);
}

function wait() {
  const pause = content.querySelector("[data-refresh-ms]")?.dataset.refreshMs;
  if (!pause) return;
  setTimeout(async () => {
    if (!document.hidden) await refresh().catch(() => trouble.isConnected || content.querySelector(".page-header").after(trouble));
    wait();
  }, pause);
}

wait();
