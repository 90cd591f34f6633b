// What every page shows of the cluster: faults in force, staleness, the side bar's pulse, the tab's title and icon.

import { h, icon, patch } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { toast } from "../lib/parts.js";
import { rest } from "../lib/rest.js";
import { follow, now, staleness, state } from "../lib/feed.js";
import { clock, duration, NODE_FAULTS, sentence, verdict } from "../lib/words.js";

const STALE_REASONS = {
  "signed-out": "You are signed out.",
  "control-database": "The control database is down. Reads and writes go on; changes of table or leader wait.",
  socket: "The console is not answering. Reconnecting…",
  engine: "The engine process is not reporting, so a failed leader may not be replaced.",
};

const title = document.title;
const favicon = document.querySelector("link[rel=icon]");
const logos = { calm: favicon.href, trouble: new URL("logo-trouble.svg", favicon.href).href };

const MAX_BANNERS = 3;

export const endButton = (fault) =>
  h("button", { type: "button", class: "button small", "data-end-fault": fault.id, "data-needs": "operator", "aria-label": `End now: ${fault.description}` }, "End now");

function headline({ kind, node, zone, description }) {
  if (node && NODE_FAULTS[kind]) return ["Node ", h("a", { href: `/nodes/${encodeURIComponent(node)}/` }, node), ` is ${NODE_FAULTS[kind].done}`];
  return kind === "split" && zone ? `Zone ${zone} is split off` : sentence(description);
}

const faultBanner = (fault) => h("p", { class: "banner warning", "data-key": fault.id },
  icon(NODE_FAULTS[fault.kind]?.symbol ?? (fault.kind === "split" ? "split" : "warning")),
  h("strong", {}, headline(fault)),
  h("span", { class: "muted" }, fault.started_by ? `A fault started by ${fault.started_by}` : "A fault"),
  h("span", { class: "push", role: "timer" }, `Ends in ${duration(fault.ends_at - now())}`),
  endButton(fault));

/** The banners stick to the top, so many faults share one. */
function faultBanners(faults) {
  if (faults.length <= MAX_BANNERS) return faults.map(faultBanner);
  return h("p", { class: "banner warning", "data-key": "many" },
    icon("warning"),
    h("strong", {}, h("a", { href: "/faults/" }, `${faults.length} faults`)),
    h("span", { class: "muted" }, sentence(faults.map((fault) => fault.description).join("; "))),
    h("button", { type: "button", class: "button small push", "data-heal": true, "data-needs": "operator" }, "Heal everything"));
}

function staleBanner(cause) {
  const since = state.health ? ` Cluster state is as of ${clock(state.health.observed_at)}.` : "";
  return h("p", { class: "banner error" },
    icon("stale"),
    h("strong", {}, "Stale"),
    STALE_REASONS[cause] + since,
    cause === "signed-out" && h("a", { class: "button small push", href: "/sign-in/", target: "_blank" }, "Sign in"));
}

const fullBanner = (shortage) => h("p", { class: "banner error" },
  icon("warning"), h("strong", {}, "Writes are refused"), `${shortage} Reads and deletes go on.`);

follow("tick", () => {
  const cause = staleness();
  const { tone, label } = cause ? { tone: "neutral", label: "Stale" } : verdict(state.health);
  patch(document.getElementById("stale"), cause ? staleBanner(cause) : state.health.full_disk && fullBanner(state.health.full_disk));
  patch(document.getElementById("faults"), faultBanners(state.faults.filter((fault) => fault.ends_at > now())));
  patch(document.getElementById("pulse"), h("span", { class: ["status", tone] }, icon(cause ? "stale" : tone), label));
  document.body.classList.toggle("stale", cause !== null);

  const [wantedTitle, logo] = tone === "ok" ? [title, logos.calm] : [`${label} · ${title}`, logos.trouble];
  if (document.title !== wantedTitle) document.title = wantedTitle;
  if (favicon.href !== logo) favicon.href = logo;
});

onAction("[data-end-fault]", ({ dataset }) => rest("DELETE", `faults/${dataset.endFault}/`));
onAction("[data-heal]", () => rest("POST", "faults/heal/").then(() => toast("Every fault has ended.")));
