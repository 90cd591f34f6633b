// The page's one websocket. It keeps `state` current, reconnects by itself, and knows when `state` is stale.

import { pageData } from "./dom.js";
import { regionName } from "./region.js";
import { sandboxId } from "./sandbox.js";

const SILENCE_MS = 7000;
const REPORT_STALE_S = 5;
const RETRY_MS = { first: 250, longest: 3000 };
// A quick reconnection is not worth a banner.
const GRACE_MS = 1500;

const page = pageData("live-state");
const listeners = [];
let clockOffsetS = page.now - Date.now() / 1000;
let connection = "open";
let lostAt = 0;
let controlDatabase = "up";
let heardAtS = page.now;

/** The latest value of each section that this page follows. `events` holds only the latest arrivals. */
export const state = page.state;
export const windowS = page.window_s;

/** The server's time in Unix seconds; the browser's own clock may be wrong. */
export const now = () => Date.now() / 1000 + clockOffsetS;

/** Call `listener(value)` now and at each change of a section. "tick" comes with each message, and each second. */
export function follow(section, listener) {
  listeners.push({ section, listener });
  if (state[section] !== null) listener(state[section]);
}

/** Why `state` cannot be trusted: "signed-out", "control-database", "socket" or "engine". Null if it can. */
export function staleness() {
  if (connection === "signed-out") return connection;
  if (controlDatabase === "down") return "control-database";
  if (connection === "lost" && performance.now() - lostAt > GRACE_MS) return "socket";
  if (!state.health || heardAtS - state.health.observed_at > REPORT_STALE_S) return "engine";
  return null;
}

function announce(changed) {
  for (const { section, listener } of listeners) {
    if (section === "tick" || (section in changed && state[section] !== null)) listener(state[section]);
  }
}

function receive({ now: serverNow, control_database, ...changed }) {
  clockOffsetS = serverNow - Date.now() / 1000;
  heardAtS = serverNow;
  connection = "open";
  controlDatabase = control_database;
  Object.assign(state, changed);
  announce(changed);
}

// A refused handshake tells a script nothing, but an ordinary request does.
async function diagnose() {
  const options = { method: "HEAD", redirect: "manual", signal: AbortSignal.timeout(SILENCE_MS) };
  const response = await fetch("/nodes/", options).catch(() => null);
  controlDatabase = response?.status === 503 ? "down" : "up";
  if (response?.type === "opaqueredirect") connection = "signed-out";
  else if (response?.ok) connection = "lost";
  return response?.ok;
}

function listen() {
  const url = new URL("/ws/cluster/?paced", location.href.replace(/^http/, "ws"));
  url.searchParams.set("sections", Object.keys(state));
  url.searchParams.set("sandbox", sandboxId);
  if (regionName) url.searchParams.set("region", regionName);
  if (windowS) url.searchParams.set("window", windowS);
  const socket = new WebSocket(url);
  return new Promise((resolve) => {
    let heard = false;
    const end = () => {
      clearTimeout(watchdog);
      socket.onmessage = socket.onclose = null;
      socket.close();
      resolve(heard);
    };
    // A dead connection can stay open for minutes; the server's heartbeat shows it sooner.
    let watchdog = setTimeout(end, SILENCE_MS);
    socket.onclose = end;
    socket.onmessage = ({ data }) => {
      heard = true;
      clearTimeout(watchdog);
      watchdog = setTimeout(end, SILENCE_MS);
      socket.send("next");
      receive(JSON.parse(data));
    };
  });
}

async function stayConnected() {
  let retryMs = RETRY_MS.first;
  for (;;) {
    if (await listen()) retryMs = RETRY_MS.first;
    if (connection === "open") [connection, lostAt] = ["lost", performance.now()];
    do {
      await new Promise((resolve) => setTimeout(resolve, retryMs));
      retryMs = Math.min(retryMs * 2, RETRY_MS.longest);
    } while (!(await diagnose()));
  }
}

setInterval(() => announce({}), 1000);
stayConnected();
