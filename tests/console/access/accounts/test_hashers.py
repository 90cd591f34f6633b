from django.contrib.auth import hashers

from console.access.accounts.hashers import Hasher


def test_a_drawn_password_is_quick_only_when_it_is_right(monkeypatch):
    monkeypatch.setattr(Hasher, "iterations", 50)
    encoded, rounds, derive = Hasher().encode_drawn("drawn"), [], hashers.pbkdf2
    monkeypatch.setattr(
        hashers, "pbkdf2", lambda *given, **more: rounds.append(given[2]) or derive(*given, **more)
    )
    assert Hasher().verify("drawn", encoded)
    assert rounds == [1]
    assert not Hasher().verify("guess", encoded)
    assert sum(rounds[1:]) == 50


def test_only_a_chosen_password_is_hashed_again():
    hasher = Hasher()
    # A new hash would end the session of anyone who had signed in at the same moment.
    assert not hasher.must_update(hasher.encode_drawn("drawn"))
    assert hasher.must_update(hasher.encode("chosen", hasher.salt(), 1000))
