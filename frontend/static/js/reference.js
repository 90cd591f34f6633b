// Swagger UI, signed in with the page's session and following the console's theme.

const root = document.documentElement;

function followTheme() {
  const { theme } = root.dataset;
  const dark = theme === "dark" || (theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  root.classList.toggle("dark-mode", dark);
}

addEventListener("themechange", followTheme);
followTheme();

SwaggerUIBundle({
  url: document.getElementById("schema").href,
  domNode: document.getElementById("reference"),
  // Its links would lie inside buttons, where screen readers lose them.
  deepLinking: false,
  defaultModelsExpandDepth: -1,
  // The default is a service on the internet.
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = document.querySelector("meta[name=csrf-token]").content;
    return request;
  },
});
