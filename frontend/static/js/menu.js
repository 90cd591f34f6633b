// The side bar's links are behind a button on a narrow screen.

const button = document.getElementById("menu-button");

button.addEventListener("click", () => {
  button.ariaExpanded = String(button.ariaExpanded !== "true");
});
