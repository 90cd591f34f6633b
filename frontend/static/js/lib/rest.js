// The REST API, called with the page's session.

export class RestError extends Error {
  /** `status` is 0 when no answer came. `body` is the parsed reply, or null. */
  constructor(message, status, body) {
    super(message);
    this.status = status;
    this.body = body;
  }

  /** Whether the same read may well work in a moment. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

function describe(problem) {
  if (Array.isArray(problem)) return problem.map(describe).join(" ");
  if (problem === null || typeof problem !== "object") return String(problem);
  if (problem.detail) return describe(problem.detail);
  return Object.entries(problem)
    .map(([field, messages]) => (field === "non_field_errors" ? "" : `${field}: `) + describe(messages))
    .join(" ");
}

/** rest("POST", "faults/", {...}) gives the parsed reply, or throws a RestError whose message can be shown. */
export async function rest(method, path, body) {
  const isForm = body instanceof FormData;
  let response;
  try {
    response = await fetch(`/api/v1/${path}`, {
      method,
      headers: {
        Accept: "application/json",
        ...(!isForm && { "Content-Type": "application/json" }),
        "X-CSRFToken": document.querySelector("meta[name=csrf-token]").content,
      },
      body: isForm ? body : JSON.stringify(body),
    });
  } catch {
    throw new RestError("The console did not answer, so the outcome is unknown.", 0, null);
  }
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  if (response.status === 401) throw new RestError("You are signed out. Reload the page to sign in.", 401, reply);
  throw new RestError(reply ? describe(reply) : `The console answered ${response.status}.`, response.status, reply);
}
