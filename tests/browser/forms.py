"""Every form of the console. `test_every_form.py` tries each one, and fails for one that is not listed."""

# ruff: noqa: E501, RUF001 - a table, with one form on each line

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Form:
    """`text` goes into the field `label`. Where it can be, it is one that the server refuses, with `says`.

    `sends` is part of the address that `button` writes to. `{t}` is the name of a table, queue and sequence.
    """

    source: str
    path: str
    label: str | None = None
    text: str = ""
    button: str | None = None
    sends: str | None = None
    says: str | None = None
    opens: tuple[str, ...] = ()
    others: dict[str, str] = field(default_factory=dict)
    within: str | None = None
    is_kept: bool = True


def dialog(source, path, opener, *typing, **more):
    return Form(source, path, *typing, opens=(opener,), **more)


def setting(source, within, label=None, text="", says=None, button="Save"):
    return Form(source, "/tables/{t}/settings/", label, text, button, "/settings/", says, within=within)


LONG = "x" * 300
PASSWORDS = {"Password": "correct horse 1", "The same again": "correct horse 1"}

# fmt: off
FORMS = [
    Form("tables/create.html", "/tables/~new/", "Table name", "{t}", "Create table", "/tables/", "already exists", others={"Partition key": "id"}),
    Form("tables/delete.html", "/tables/{t}/delete/", "Type the table’s name to confirm", "no", "Delete table", "/delete/", "not the name", is_kept=False),
    Form("tables/add_index.html", "/tables/{t}/indexes/new/", "Partition key attribute 1", LONG, "Add index", "/indexes/", "Attribute name (number 1): It must have a length of at most 255", others={"Index name": "wide"}),
    setting("tables/setting.html", "Time to live", "Expiry attribute", "expires"),
    setting("tables/settings.html", "Capacity", "Max read units of the table", "1,5", "whole number"),
    setting("tables/settings.html", "Tags", "Key", "aws:mine", "aws:", "Set tag"),
    Form("leaderless/fields.html", "/tables/{t}-l/settings/", "Read quorum (R)", "9", "Save", "/settings/", within="Replication"),
    Form("tables/list.html", "/tables/", "Part of a name", "orders"),
    Form("tables/items.html", "/tables/{t}/", "Filter expression", "a = ", "Run", "/scan/", "Syntax error"),
    Form("tables/partiql.html", "/tables/{t}/partiql/", "Statement", "SELECT nothing", "Run", "statements/"),
    Form("tables/item.html", "/tables/{t}/item/", "The item in DynamoDB JSON", '{"pk": {"S": "a"}, "price": {"N": "dear"}}', "Save", "/put/", "Attribute “price”", opens=("DynamoDB JSON",), is_kept=False),
    Form("queues/list.html", "/queues/", "Name starts with", "orders"),
    Form("traffic/requests.html", "/requests/", "Request id or item key", "ORDER#1"),
    Form("audit/list.html", "/audit/", "Target or detail", "orders"),
    Form("costs/calculator.html", "/calculator/", "Writes a second", "1,5"),
    Form("costs/elasticity.html", "/elasticity/", "Fixed units", "12"),
    Form("costs/prices.html", "/prices/", "On-demand reads", "1e300", "Save prices", "prices/"),
    Form("costs/scaling.js", "/tables/{t}-p/cost/", "Table, reads: Most", "77", "Save auto scaling", "/scaling/"),
    Form("experiments/experiment.html", "/experiments/{experiment}/", "{setting}", "{value}", "Run", "/runs/"),
    Form("replication/inspector.html", "/inspector/?table={t}", "Partition key pk", "a"),
    Form("replication/inspector.html", "/inspector/?table={t}&partition=a", "Attributes to write", '{"price": {"N": "dear"}}', "Write", "/trace/"),
    Form("cluster/faults.html", "/faults/?kind=slow&node=n1", "Delay", "1", "Set fault", "v1/faults/$", others={"Duration in seconds": "1"}),
    Form("transfers/export.html", "/tables/{t}/export/", button="Start export", sends="/exports/"),
    Form("sequences/list.html", "/sequences/", "Idempotency key (optional)", "once", "Take", "/next/"),
    Form("traffic/recording.html", "/traffic/recordings/{recording}/", "Calls a second, in total", "200"),
    Form("drills/editor.html", "/drills/new/", "The drill, in YAML", "name: [", "Save", "v1/drills/$"),
    dialog("accounts/actions.js", "/users/", "Add user", "Username", "no spaces", "Add user", "users/", "Username: ", others=PASSWORDS),
    dialog("accounts/actions.js", "/users/", "Change role of {other}", None, "", "Change role", "users/"),
    dialog("accounts/actions.js", "/users/", "Set password of {other}", "New password", "short", "Set password", "users/", "New password: ", others={"The same again": "short"}, is_kept=False),
    dialog("accounts/actions.js", "/account/", "Change password", "New password", "short", "Change password", "me/password/", "New password: ", others={"The same again": "short", "Current password": "wrong"}, is_kept=False),
    dialog("accounts/actions.js", "/account/", "New token", "Name", " ", "Make token", "tokens/", "Name: "),
    dialog("accounts/keys.js", "/keys/", "New key", "Only these tables", "a", "Make key", "keys/", "Only these tables: ", others={"Name": "key"}),
    dialog("backups/list.js", "/backups/", "New backup", "Name of the backup", "a", "Back up", "backups/", "Name of the backup: "),
    dialog("backups/moments.js", "/backups/", "Restore to a moment", "Ending of the new names", " and more", "Restore", "/restores/", "letters"),
    dialog("backups/list.js", "/backups/", "Restore {t}", "Name of the new table", "a", "Restore", "/restore/", "Name of the new table: "),
    dialog("bulk/dialogs.js", "/tables/{t}/", "Update…", "Update expression", "SET a", "Preview", "/bulk-edits/", "Syntax error"),
    dialog("cluster/changes.js", "/nodes/", "Add node", "Zone", "no zone!", "Add node", "v1/nodes/", "Zone: "),
    dialog("cluster/changes.js", "/nodes/", "Replace n1", "PostgreSQL URL (optional)", "secret", "Replace n1", "/replace/", is_kept=False),
    dialog("cluster/faults.js", "/nodes/n1/", "Crash n1", "Duration in seconds", "7"),
    dialog("designs/list.js", "/designs/", "New design", "Name", "{t}", "Create design", "v1/designs/$"),
    dialog("designs/list.js", "/designs/", "From a live table", None, "", "Create design", "v1/designs/$"),
    dialog("designs/list.js", "/designs/", "Import a file", "Encoding", "cp1252"),
    dialog("designs/patterns.js", "/designs/{design}/?tab=patterns", "Paste a list", "One on each line", "Get a customer"),
    dialog("designs/samples.js", "/designs/{design}/?tab=samples", "Add a sample of Entity", "Value of id", "mine"),
    dialog("drills/starting.js", "/drills/new/", "Run without saving", "Seed (optional)", "7"),
    dialog("tables/saved_searches.js", "/tables/{t}/", "Save search", "Name", " ", "Save", "/searches/", "Name: "),
    dialog("transfers/results.js", "/tables/{t}/", "Export", None, "", "Start export", "/exports/"),
    dialog("traffic/recording_actions.js", "/traffic/recordings/", "Start recording", "Name (optional)", "checkout"),
    dialog("queues/settings.js", "/queues/", "New queue", "Name", "no spaces", "Create", "v1/queues/"),
    dialog("queues/settings.js", "/queues/{t}/", "Edit", "Dead-letter queue (optional)", "absent", "Save", "v1/queues/"),
    dialog("queues/actions.js", "/queues/{t}/", "Send a message", "Body", "hello", "Send", "/messages/"),
    dialog("queues/actions.js", "/queues/{t}/", "Redrive", "Move out to (optional)", "absent"),
    dialog("queues/actions.js", "/queues/{t}/", "Purge", "Type {t} to confirm", "{t}", "Purge", "/purge/", is_kept=False),
    dialog("sandboxes/list.js", "/sandboxes/", "New sandbox", "Name (optional)", "mine"),
    dialog("schedules/form.js", "/schedules/", "New schedule", "Time zone", "Mars", "Save", "v1/schedules/$", "Time zone: There is no such"),
    dialog("schedules/form.js", "/schedules/", "New schedule", "Webhook URL (optional)", "http://127.0.0.1/secret", is_kept=False),
    dialog("sequences/list.js", "/sequences/", "New sequence", "Name", "no spaces", "Create", "v1/sequences/$", "Name: "),
    dialog("triggers/form.js", "/triggers/", "New trigger", "Name", "no spaces", "Save", "v1/triggers/$", "Name: ", others={"Table or queue": "{t}"}),
]
# fmt: on

# How many forms and dialogs each file has besides. They have only buttons and choices, or need a damaged or
# restored cluster, and all go through the code that the forms above try.
OTHERS = {
    "bulk/edit.js": 1,
    "accounts/actions.js": 2,
    "accounts/disabled.html": 1,
    "accounts/keys.js": 1,
    "backups/list.js": 1,
    "base.html": 1,
    "cluster/changes.js": 1,
    "cluster/moves.js": 2,
    "cluster/plans.js": 1,
    "cluster/rebuilds.js": 1,
    "designs/conflict.js": 1,
    "designs/list.js": 2,
    "designs/lookup.js": 1,
    "designs/shipping.js": 2,
    "drills/actions.js": 2,
    "drills/compare.html": 1,
    "drills/editor.js": 1,
    "history/changes.html": 1,
    "history/item.html": 1,
    "history/timeline.js": 1,
    "inspector/requests.js": 1,
    "leaderless/conflicts.html": 1,
    "leaderless/resolving.js": 2,
    "lib/dialogs.js": 3,
    "queues/actions.js": 1,
    "regions/lost_write.js": 2,
    "regions/page.js": 2,
    "sandboxes/list.js": 3,
    "schedules/list.js": 1,
    "triggers/list.js": 2,
    "sequences/list.js": 2,
    "traffic/recording.html": 1,
    "traffic/recording_actions.js": 2,
    "shakes/actions.js": 2,
    "sign_in.html": 1,
    "tables/cells.js": 1,
    "tables/code.js": 1,
    "tables/editor.js": 1,
    "tables/indexes.js": 1,
    "tables/replicas.js": 2,
    "tables/saved_searches.js": 1,
    "tables/settings.html": 1,
    "traffic/what_if_forms.js": 1,
    "transfers/list.html": 1,
    "transfers/reading.js": 1,
}
