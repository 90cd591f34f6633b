"""Controls that take one rule out of the real code."""

import inspect
import textwrap


def rewritten(function, old, new):
    """A control: given `monkeypatch`, it changes the function's source for everyone who calls it."""

    def control(monkeypatch):
        source = textwrap.dedent(inspect.getsource(function))
        assert source.count(old) == 1, f"{function.__qualname__} no longer has exactly one {old!r}"
        made = {}
        exec(source.replace(old, new), function.__globals__, made)
        monkeypatch.setattr(function, "__code__", inspect.unwrap(made[function.__name__]).__code__)

    return control


def skipped(owner, name, result=None):
    """A control: it replaces a coroutine function by one that does nothing."""

    async def nothing(*_):
        return result

    return lambda monkeypatch: monkeypatch.setattr(owner, name, nothing)
