"""Keeps Python's cycle collector off the hot path of a long-lived process."""

import gc


def settle() -> None:
    """Call once the process has started. What it has loaded by then lives for ever, and need not be scanned.

    A request makes hundreds of objects that live for milliseconds. At the default threshold of 700 they are
    scanned, and promoted, before they are freed.
    """
    gc.freeze()
    gc.set_threshold(5_000, 10, 10)
