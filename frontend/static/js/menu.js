// The side bar's links: behind a button on a narrow screen, and scrolled to the current page on a short one.

const button = document.getElementById("menu-button");
const menu = document.getElementById("menu");

button.addEventListener("click", () => {
  button.ariaExpanded = String(button.ariaExpanded !== "true");
});

// Not scrollIntoView, after which Tab would start from this link and not from the top of the page.
const current = menu.querySelector('[aria-current="page"]');
if (current) menu.scrollTop = current.offsetTop - menu.offsetTop - menu.clientHeight / 2;
