from difflib import unified_diff

from tests.manual.surface import LISTING, listing


def test_routes_flags_settings_and_functions_are_as_listed():
    changes = "\n".join(unified_diff(LISTING.read_text().splitlines(), listing().splitlines(), n=0))
    assert not changes, f"Users' scripts may depend on these. If you mean it, run `make surface`.\n{changes}"
