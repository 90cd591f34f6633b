import { show } from "../lib/dom.js";
import { follow } from "../lib/feed.js";
import { changeButtons } from "./changes.js";
import { wipeButton } from "./faults.js";
import { followHistory, followMoves } from "./moves.js";
import { clusterCounts } from "./parts.js";
import { followRebuilds } from "./rebuilds.js";
import { followZones } from "./zones.js";

follow("health", (health) => show("counts", clusterCounts(health)));
followZones({ detailed: true, actions: (node) => [changeButtons(node, { small: true }), wipeButton(node.name, { small: true })] });
followMoves();
followHistory();
followRebuilds();
