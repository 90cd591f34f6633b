import { byId } from "../lib/dom.js";
import { onSubmit } from "../lib/forms.js";
import { rest } from "../lib/rest.js";
import { showHistory } from "./history.js";
import { changed } from "./parts.js";

const form = document.getElementById("export");

onSubmit(form, (values) => rest("POST", `tables/${form.dataset.table}/exports/`, { format: values.get("format"), gzip: values.has("gzip") }).finally(changed), byId("problem"));
showHistory();
