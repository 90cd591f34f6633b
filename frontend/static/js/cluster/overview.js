import { h, icon, show } from "../lib/dom.js";
import { follow, staleness, state } from "../lib/feed.js";
import { verdict } from "../lib/words.js";
import { followCharts } from "./charts.js";
import { followDemo } from "./demo.js";
import { followEvents } from "./events.js";
import { followMoves } from "./moves.js";
import { clusterCounts } from "./parts.js";
import { followRebuilds } from "./rebuilds.js";
import { followRing } from "./ring.js";
import { followZones } from "./zones.js";

function headline() {
  if (!state.health) return { tone: "neutral", label: "Unknown", reason: "The engine has not reported yet." };
  const latest = verdict(state.health);
  return staleness() ? { tone: "neutral", label: "Unknown", reason: `Last seen ${latest.label.toLowerCase()}.` } : latest;
}

follow("tick", () => {
  const { tone, label, reason } = headline();
  show("verdict", h("strong", { class: ["toned", tone] }, icon(tone === "neutral" ? "stale" : tone), label), " ", h("span", {}, reason));
});
follow("health", (health) => show("counts", clusterCounts(health)));
followZones({ detailed: false });
followMoves({ detailed: false });
followRing();
followEvents();
followDemo();
followCharts();
followRebuilds();
