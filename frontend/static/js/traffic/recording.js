// The page of one recording.

import { byId, pageData, show } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { onAction, onSubmit } from "../lib/forms.js";
import { notice } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { moment } from "../lib/words.js";
import { insightsCard } from "./insights.js";
import { LIST_URL, buttonsOf, remove, stop } from "./recording_actions.js";
import { offerComparison } from "./recording_comparison.js";
import { showPrice, volumeIn } from "./recording_price.js";

const RUNNING_REFRESH_MS = 2000;
const id = Number(pageData("recording-id"));
const form = byId("volume");
let recording;
let volume = {};

const askPrice = (wanted) => rest("POST", `recordings/${id}/price/`, wanted);

function noticesOf({ is_running: isRunning, is_complete: isComplete, is_uploaded: isUploaded }) {
  const cause = isUploaded ? "Its command failed, or some requests were not counted." : "An api process died or did not answer, so some requests may be missing.";
  return [isRunning && notice("info", "It is still recording."), !isComplete && notice("warning", `This recording is incomplete. ${cause}`)].filter(Boolean);
}

// In this order, so that all is final if the recording is.
const ask = async () => [await rest("GET", `recordings/${id}/`), await askPrice(volume), await rest("GET", `recordings/${id}/insights/`)];

const refresh = poll(ask, ([found, price, { results: insights }]) => {
  const isFirst = !recording;
  recording = found;
  const notices = noticesOf(recording);
  show("name", recording.name);
  show("origin", `${recording.is_uploaded ? "Uploaded" : "Started"} by ${recording.started_by} at ${moment(recording.started_at)}.`);
  show("buttons", buttonsOf(recording, false));
  show("notices", notices);
  byId("notices").hidden = notices.length === 0;
  show("insights", insightsCard(insights, { recording: id }));
  byId("insights").hidden = insights.length === 0;
  showPrice(price);
  if (isFirst) keepDraft(form);
}, () => recording?.is_running && RUNNING_REFRESH_MS);

onSubmit(form, async () => {
  const wanted = volumeIn(form);
  showPrice(await askPrice(wanted));
  volume = wanted;
}, byId("volume-problem"));

onAction("[data-action=stop]", () => stop(recording).then(refresh));
onAction("[data-action=remove]", async () => (await remove(recording)) && location.assign(LIST_URL));
offerComparison(id).catch((error) => show("problem", error.message));
