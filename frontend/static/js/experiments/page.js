// An experiment: starting and stopping it, and following its runs. `?run=ID` says which one is shown.

import { show } from "../cluster/parts.js";
import { delegate, h, icon, pageData } from "../lib/dom.js";
import { rest } from "../lib/rest.js";
import { showOutcome } from "./outcome.js";
import { SettingsForm } from "./settings.js";
import { prose, startOf, stateBadge } from "./words.js";

const POLL_MS = 500;
const RETRY_MS = 2000;
const LISTED_RUNS = 10;

const name = pageData("experiment-name");
const [runButton, stopButton] = ["run", "stop"].map((id) => document.getElementById(id));
let form;
let unfinished;
let turn = 0;

const chosenId = () => Number(new URLSearchParams(location.search).get("run")) || undefined;

const runLink = (run, shown) => h("li", { "data-key": run.id },
  h("a", { href: `?run=${run.id}`, "data-run": true, "aria-current": run.id === shown?.id },
    h("strong", {}, form.describe(run.settings)), stateBadge(run), h("span", { class: "hint" }, `Run ${run.id} · ${startOf(run)}`)));

async function read() {
  const { results: runs } = await rest("GET", `experiments/${name}/runs/?page_size=${LISTED_RUNS}`);
  const id = chosenId() ?? runs[0]?.id;
  const shown = id && await rest("GET", `experiment-runs/${id}/`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  return { runs, shown: shown?.experiment === name ? shown : undefined };
}

function render({ runs, shown }) {
  show("problem", chosenId() && !shown && `This experiment has no run ${chosenId()}. Only the latest runs are kept.`);
  showOutcome(shown, shown && form.describe(shown.settings));
  show("runs", runs.map((run) => runLink(run, shown)));
  document.getElementById("earlier").hidden = runs.length === 0;
  unfinished = runs.find((run) => !run.ended_at);
  runButton.ariaDisabled = unfinished ? "true" : null;
  if (!unfinished && document.activeElement === stopButton) runButton.focus();
  stopButton.hidden = !unfinished;
}

/** Goes on while a run is unfinished, until a later call takes over. With `adopt`, the form takes the shown run's settings. */
async function refresh({ adopt = false } = {}) {
  const mine = ++turn;
  const again = (waitMs, options) => setTimeout(() => mine === turn && refresh(options), waitMs);
  try {
    const latest = await read();
    if (mine !== turn) return;
    if (adopt && latest.shown) form.fill(latest.shown.settings);
    render(latest);
    if (unfinished) again(POLL_MS);
  } catch (error) {
    if (mine === turn) show("problem", error.message);
    if (error.isPassing) again(RETRY_MS, { adopt });
  }
}

async function visit(address, options) {
  history.pushState(null, "", address);
  await refresh(options);
  document.getElementById("status").scrollIntoView({ block: "nearest" });
}

async function start(event) {
  event.preventDefault();
  if (runButton.ariaDisabled) return;
  runButton.ariaDisabled = "true";
  show("refusal");
  try {
    const run = await rest("POST", `experiments/${name}/runs/`, { settings: form.values });
    await visit(`?run=${run.id}`);
  } catch (error) {
    if (!form.blame(error.body?.settings)) show("refusal", error.message);
    await refresh();
    if (!unfinished) runButton.ariaDisabled = null;
  }
}

const stop = () => rest("POST", `experiment-runs/${unfinished.id}/stop/`).then(() => refresh(), (error) => show("refusal", error.message));

async function open(experiment) {
  show("question", prose(experiment.question));
  show("method", experiment.method.map((step) => h("li", {}, prose(step))));
  show("felt", experiment.faults && [icon("crash"), h("strong", {}, "Its faults are real. "), prose(experiment.faults)]);
  show("lesson", prose(experiment.lesson));
  form = new SettingsForm(experiment);
  document.getElementById("settings").addEventListener("submit", start);
  stopButton.addEventListener("click", stop);
  addEventListener("popstate", () => refresh({ adopt: true }));
  delegate("click", "[data-run]", (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    visit(link.href, { adopt: true });
  });
  await refresh({ adopt: true });
  document.getElementById("bench").hidden = false;
}

rest("GET", `experiments/${name}/`).then(open, (error) => show("problem", error.message));
