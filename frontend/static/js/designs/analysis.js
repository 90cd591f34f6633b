// What follows from the design, asked for after every edit. One request is out at a time, and always of the newest design.

import { rest } from "../lib/rest.js";
import { design } from "./store.js";
import { redraw } from "./view.js";

const RETRY_MS = 2000;

export let analysis;
/** The design that `analysis` is of. */
export let analysed;
export let analysisError;
let running;

export const isFresh = () => analysed === design;

async function catchUp() {
  for (let asked; asked !== design;) {
    asked = design;
    try {
      analysis = await rest("POST", "designs/analyze/", { design: asked });
      [analysed, analysisError] = [asked, undefined];
    } catch (error) {
      analysisError = error;
    }
    redraw();
  }
  if (analysisError?.isPassing) setTimeout(analyse, RETRY_MS);
}

export const analyse = () => (running ??= catchUp().finally(() => (running = undefined)));

/** The problems or the advice about this part of the design. */
export const about = (kind, path) => (analysis?.[kind] ?? []).filter((each) => path.every((step, depth) => each.path[depth] === step));
