import { rest } from "../lib/rest.js";
import { showHistory } from "./history.js";
import { changed } from "./parts.js";

const form = document.getElementById("export");
const problem = document.getElementById("problem");

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  problem.textContent = "";
  const { format, gzip } = form.elements;
  await rest("POST", `tables/${form.dataset.table}/exports/`, { format: format.value, gzip: gzip.checked })
    .catch((error) => { problem.textContent = error.message; });
  changed();
});
showHistory();
