// The theme button. The choice is a cookie, so the server sends each page in the right theme from the start.

import { icon, patch } from "./lib/dom.js";

const THEMES = ["system", "light", "dark"];
const YEAR_S = 365 * 24 * 3600;
const root = document.documentElement;
const button = document.getElementById("theme");

const after = (theme) => THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];

function show(theme) {
  root.dataset.theme = theme;
  button.title = button.ariaLabel = `Theme: ${theme}. Switch to ${after(theme)}`;
  patch(button, icon(theme));
}

button.addEventListener("click", () => {
  show(after(root.dataset.theme));
  document.cookie = `ringside_theme=${root.dataset.theme}; path=/; max-age=${YEAR_S}; samesite=lax`;
  dispatchEvent(new Event("themechange"));
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => dispatchEvent(new Event("themechange")));

show(THEMES.includes(root.dataset.theme) ? root.dataset.theme : "system");
