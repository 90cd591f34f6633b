// An experiment: starting and stopping it, and following its runs. `?run=ID` says which one is shown.

import { byId, delegate, h, icon, pageData, show } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { onAction, onSubmit } from "../lib/forms.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { moment } from "../lib/words.js";
import { showOutcome } from "./outcome.js";
import { SettingsForm } from "./settings.js";
import { prose, stateBadge } from "./words.js";

const POLL_MS = 500;
const LISTED_RUNS = 10;

const name = pageData("experiment-name");
const [runButton, stopButton] = ["run", "stop"].map(byId);
let form;
let unfinished;
let refresh;
let draft;
// Whether the form is to take the settings of the next run that is shown.
let isAdopting = true;

const chosenId = () => Number(new URLSearchParams(location.search).get("run")) || undefined;

const runLink = (run, shown) => h("li", { "data-key": run.id },
  h("a", { href: `?run=${run.id}`, "data-run": true, "aria-current": run.id === shown?.id },
    h("strong", {}, form.describe(run.settings)), stateBadge(run), h("span", { class: "hint" }, `Run ${run.id} · ${moment(run.created_at)}`)));

async function read() {
  const { results: runs } = await rest("GET", `experiments/${name}/runs/?page_size=${LISTED_RUNS}`);
  const id = chosenId() ?? runs[0]?.id;
  const shown = id && await rest("GET", `experiment-runs/${id}/`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  return { runs, shown: shown?.experiment === name ? shown : undefined };
}

function render({ runs, shown }) {
  if (isAdopting && shown) form.fill(shown.settings);
  if (isAdopting) draft?.forget();
  isAdopting = false;
  draft ??= keepDraft(byId("settings"));
  byId("bench").hidden = false;
  show("problem", chosenId() && !shown && `This experiment has no run ${chosenId()}. Only the latest runs are kept.`);
  showOutcome(shown, shown && form.describe(shown.settings));
  show("runs", runs.map((run) => runLink(run, shown)));
  document.getElementById("earlier").hidden = runs.length === 0;
  unfinished = runs.find((run) => !run.ended_at);
  runButton.ariaDisabled = unfinished ? "true" : null;
  if (!unfinished && document.activeElement === stopButton) runButton.focus();
  stopButton.hidden = !unfinished;
}

async function visit(address) {
  history.pushState(null, "", address);
  isAdopting = true;
  await refresh();
  byId("status").scrollIntoView({ block: "nearest" });
}

async function start() {
  if (unfinished) return;
  const run = await rest("POST", `experiments/${name}/runs/`, { settings: form.values }).finally(refresh);
  await visit(`?run=${run.id}`);
}

async function open(experiment) {
  show("question", prose(experiment.question));
  show("method", experiment.method.map((step) => h("li", {}, prose(step))));
  show("felt", experiment.faults && [icon("crash"), h("strong", {}, "Its faults are real. "), prose(experiment.faults)]);
  show("lesson", prose(experiment.lesson));
  form = new SettingsForm(experiment);
  refresh = poll(read, render, () => unfinished && POLL_MS, (error) => error && show("problem", error.message));
  onSubmit(byId("settings"), start, byId("refusal"));
  onAction("#stop", () => rest("POST", `experiment-runs/${unfinished.id}/stop/`).then(refresh));
  addEventListener("popstate", () => {
    isAdopting = true;
    refresh();
  });
  delegate("click", "[data-run]", (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    visit(link.href);
  });
}

rest("GET", `experiments/${name}/`).then(open, (error) => show("problem", error.message));
