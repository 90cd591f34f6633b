// The REST API, called with the page's session.

import { REGION_HEADER } from "./region.js";
import { SANDBOX_HEADER } from "./sandbox.js";
import { RestError, csrfToken, renewToken, signedOut } from "./session.js";
import { sentence } from "./words.js";

// A page asks again only after an answer, so a read that hangs must fail in the end.
const PATIENCE_MS = 60_000;

/** A refusal as [member, message] pairs. The member is "" where a message is about the whole request. */
export function problemsIn(reply, member = "") {
  if (reply === null || typeof reply !== "object") return [[member, String(reply)]];
  if (reply.problems ?? reply.detail) return problemsIn(reply.problems ?? reply.detail, member);
  return Object.entries(reply).flatMap(([name, inner]) => problemsIn(inner, /^(\d+|non_field_errors)$/.test(name) ? member : name));
}

/** For a member that no field stands for. Names that are not the API's own, such as an attribute's, stay as they are. */
const inWords = (member) => (/^[a-z_]+$/.test(member) ? sentence(member.replace(/_m?s$/, "").replaceAll("_", " ")) : member);

/** `labelOf(member)` gives the page's own word for a member, if it has one. */
export const describe = (problems, labelOf = () => undefined) => problems.map(([member, message]) =>
  (member && `${labelOf(member) ?? inWords(member)}: `) + message.replace(/`?\b([a-z]+(?:_[a-z]+)+)\b`?/g, (whole, name) => labelOf(name) ?? whole)).join(" ");

async function send(method, path, body) {
  const isForm = body instanceof FormData;
  const headers = { Accept: "application/json", ...(!isForm && { "Content-Type": "application/json" }), "X-CSRFToken": csrfToken(), ...SANDBOX_HEADER, ...REGION_HEADER };
  const signal = method === "GET" ? AbortSignal.timeout(PATIENCE_MS) : null;
  const response = await fetch(`/api/v1/${path}`, { method, headers, signal, body: isForm ? body : JSON.stringify(body) }).catch(() => null);
  // A reply that breaks off halfway is no answer either.
  if (!(await response?.clone().blob().catch(() => null))) throw new RestError(`The console did not answer${method === "GET" ? "" : ", so the outcome is unknown"}.`, 0);
  return { ok: response.ok, status: response.status, reply: await response.json().catch(() => null) };
}

/** rest("POST", "faults/", {...}) gives the parsed reply, or throws a RestError whose message can be shown. */
export async function rest(method, path, body) {
  let { ok, status, reply } = await send(method, path, body);
  if (status === 403 && reply?.detail?.startsWith("CSRF Failed")) {
    await renewToken();
    ({ ok, status, reply } = await send(method, path, body));
  }
  if (ok) return reply;
  if (status === 401) throw signedOut();
  throw new RestError(reply ? describe(problemsIn(reply)) : `The console answered ${status}.`, status, reply);
}

/** The results on the first `pages` pages of a list, and whether there are more. */
export async function restPages(path, parameters = {}, pages = Infinity) {
  const found = [];
  let search = `?${new URLSearchParams(parameters)}`;
  for (let page = 0; search && page < pages; page++) {
    const { results, next } = await rest("GET", path + search);
    found.push(...results);
    search = next && new URL(next).search;
  }
  return { found, hasMore: Boolean(search) };
}
