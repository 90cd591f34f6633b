"""The usual way to mend each mistake."""

from console.lab.shakes.model.report import Fix, Mistake

_WORDS: dict[Mistake, str] = {
    "twice": (
        "Make the write safe to repeat: give it a condition that fails once it has landed, or send it in "
        "a transaction with a ClientRequestToken."
    ),
    "own-write": (
        "Store a token of this attempt in the item. When the condition fails, look at the item, and take "
        "it for success if it holds that token."
    ),
    "duplicate": (
        "Record each message's id in the same transaction as its effect, on the condition that it is new."
    ),
    "order": (
        "Give each message a version, and write only on the condition that it is newer than the item's."
    ),
    "unprocessed": (
        "Send what comes back again, with growing pauses, until nothing does. Fail if you stop sooner."
    ),
    "page": ("Ask for the next page for as long as there is a cursor, whatever the last page held."),
    "stale": (
        "Read with ConsistentRead, or make the write conditional on what was read. A global index can "
        "always be behind."
    ),
    "dropped": (
        "Catch only the error that you expect, and let the others through. For a cancelled transaction, "
        "look at its CancellationReasons."
    ),
    "half-done": ("Make the writes that belong together in one transaction."),
}


def fix_for(mistake: Mistake, operation: str, agent: str) -> Fix:
    return Fix(_WORDS[mistake])
