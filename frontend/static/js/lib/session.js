// Whose page this is. Each sign-in changes the CSRF token, so a page must renew its own, and does so only for its own user.

const meta = (name) => document.querySelector(`meta[name=${name}]`);

/** Empty on the sign-in page. */
export const userId = meta("user")?.content ?? "";

export const csrfToken = () => meta("csrf-token").content;

export class RestError extends Error {
  /** `status` is 0 when no answer came. `body` is the parsed reply, or null. */
  constructor(message, status, body = null) {
    super(message);
    this.status = status;
    this.body = body;
  }

  /** Whether the same request may well work later. After a 401, that is once the user has signed in again. */
  get isPassing() {
    return [0, 401, 429].includes(this.status) || this.status >= 500;
  }
}

export const signedOut = () => new RestError("You are signed out. Sign in again in another tab, and this page can go on.", 401);

/** Gives a CSRF token that works now, or throws why the page may not act. */
export async function renewToken() {
  const response = await fetch("/session/").catch(() => null);
  if (!response?.ok) throw new RestError("The console cannot be reached just now. Nothing was changed.", response?.status ?? 0);
  const { id, name, token } = await response.json();
  if (userId && !id) throw signedOut();
  if (userId && id !== userId) throw new RestError(`This browser is now signed in as ${name}, so nothing was changed. Sign in as yourself in another tab, or reload to go on as ${name}.`, 401);
  if (userId) meta("csrf-token").content = token;
  return token;
}

// Back can bring up a page that the browser has kept, with all that an earlier user typed into it.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted && sessionStorage.getItem("user") !== userId) {
    document.body.hidden = true;
    location.reload();
  }
  sessionStorage.setItem("user", userId);
});
