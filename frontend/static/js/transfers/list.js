import { byId } from "../lib/dom.js";
import { onSubmit } from "../lib/forms.js";
import { showHistory } from "./history.js";

if (byId("choose")) onSubmit(byId("choose"), (values, { value: kind }) => location.assign(`/tables/${values.get("table")}/${kind}/`));
showHistory();
