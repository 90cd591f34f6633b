// Asking the server again, so that a slow answer never overdraws a newer one.

import { show } from "./dom.js";

const RETRY_MS = 2000;

const inProblem = (error) => show("problem", error?.message);

/** A function that asks and draws, unless it has been called again meanwhile. `report` gets the error, or null. */
export function latest(ask, draw, report = inProblem) {
  let turn = 0;
  return async (...given) => {
    const mine = ++turn;
    const [outcome] = await Promise.allSettled([(async () => ask(...given))()]);
    if (mine !== turn) return;
    if (outcome.status === "fulfilled") draw(outcome.value);
    report(outcome.reason ?? null);
  };
}

/**
 * Ask now, and again after each pause while the page is in view. Gives a function that asks at once.
 * `pauseMs` may be a function, which ends the polling by giving no number. So does an error that will not pass.
 */
export function poll(ask, draw, pauseMs, report = inProblem) {
  let timer;
  const refresh = latest(ask, draw, (error) => {
    report(error);
    const usualMs = typeof pauseMs === "function" ? pauseMs() : pauseMs;
    const waitMs = error ? error.isPassing && RETRY_MS : usualMs;
    clearTimeout(timer);
    if (waitMs) timer = setTimeout(refreshIfSeen, waitMs);
  });
  const refreshIfSeen = () => document.hidden || refresh();
  document.addEventListener("visibilitychange", refreshIfSeen);
  refresh();
  return refresh;
}
