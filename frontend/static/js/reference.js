// Swagger UI, signed in with the page's session and following the console's theme.

import { may } from "./lib/roles.js";
import { csrfToken, renewToken } from "./lib/session.js";

const root = document.documentElement;

function followTheme() {
  const { theme } = root.dataset;
  const dark = theme === "dark" || (theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  root.classList.toggle("dark-mode", dark);
}

addEventListener("themechange", followTheme);
followTheme();

// Swagger UI draws only the routes in view, so the browser's own search would miss the rest.
function matching(tagged, phrase) {
  const words = phrase.toLowerCase().split(/\s+/);
  const matches = (route) => {
    const text = [route.get("method"), route.get("path"), route.getIn(["operation", "summary"])].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return tagged.map((tag) => tag.update("operations", (routes) => routes.filter(matches)))
    .filter((tag) => tag.get("operations").size > 0);
}

const allowTryItOutFor = (_original, { specSelectors }) => (_state, path, method) =>
  may(specSelectors.specJson().getIn(["paths", path, method, "x-role"]));

const search = document.getElementById("search");
const filter = () => ui.layoutActions.updateFilter(search.value);

const ui = SwaggerUIBundle({
  url: document.getElementById("schema").href,
  domNode: document.getElementById("reference"),
  // Its links would lie inside buttons, where screen readers lose them.
  deepLinking: false,
  defaultModelsExpandDepth: -1,
  plugins: [() => ({ fn: { opsFilter: matching }, statePlugins: { spec: { wrapSelectors: { allowTryItOutFor } } } })],
  // The default is a service on the internet.
  validatorUrl: null,
  // Somebody may have typed while it loaded.
  onComplete: filter,
  async requestInterceptor(request) {
    // Without a new token, the API itself says why the request is refused.
    request.headers["X-CSRFToken"] = await renewToken().catch(csrfToken);
    return request;
  },
});

search.addEventListener("input", filter);
