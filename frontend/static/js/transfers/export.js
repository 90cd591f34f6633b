import { byId, show } from "../lib/dom.js";
import { onSubmit } from "../lib/forms.js";
import { momentInput, timeZone } from "../lib/moments.js";
import { rest } from "../lib/rest.js";
import { showHistory } from "./history.js";
import { changed } from "./parts.js";

const form = document.getElementById("export");
const asOf = momentInput(byId("as-of"));

const wanted = (values) => ({ format: values.get("format"), gzip: values.has("gzip"), as_of: asOf.read() });

onSubmit(form, (values) => rest("POST", `tables/${form.dataset.table}/exports/`, wanted(values)).finally(changed), byId("problem"));
show("as-of-hint", `Optional. The table as it was then, in local time (${timeZone()}).`);
showHistory();
