"""The control database's part of an archive."""

import io
from datetime import UTC, datetime

import pytest
from django.apps import apps
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from console.access.accounts import tokens
from console.access.accounts.enabling import Accounts, enable
from console.access.accounts.keyring import OWN_KEY_ID, load_keys
from console.access.accounts.models import AccessKey
from console.archive import records
from console.archive.errors import ArchiveError
from console.archive.frames import FrameWriter
from console.archive.inventory import Inventory
from console.archive.parts import Items, Records, Start, encode
from console.archive.registry import HOLDERS, LEFT_OUT, RECORDS
from console.archive.saving import save
from console.cluster.catalog.tables.models import CatalogEntry
from console.common.roles import Role, flags_of
from console.data.searches.models import SavedSearch
from console.data.triggers.models import Trigger
from console.designer.costs.models import ScalingActivity
from console.designer.designs.models import LoadedSamples, SavedDesign
from console.lab.drills.models import Run
from console.lab.schedules.models import Firing, Schedule
from console.lab.shakes.models import SavedShake
from console.traffic.recordings.models import Recording
from tests.support.runs import make_run
from tests.support.saved_shakes import make_shake


def test_every_model_is_archived_or_left_out_for_a_reason():
    listed = [*RECORDS, *HOLDERS, *(label for labels in LEFT_OUT.values() for label in labels)]
    assert sorted(listed) == sorted(model._meta.label_lower for model in apps.get_models())


def test_records_refer_only_to_what_is_restored_before_them():
    restored = {"tables.catalogentry"}
    for label, kind in RECORDS.items():
        related = {field.related_model for field in kind.model._meta.concrete_fields if field.is_relation}
        assert {model._meta.label_lower for model in related} <= restored, label
        restored.add(label)


def empty_out():
    """Returns the parts that held what was there."""
    parts = list(records.contents())
    for kind in reversed(RECORDS.values()):
        kind.rows.delete()
    return parts


def load(parts, new_ids=None):
    loader = records.Loader(new_ids or {})
    for part in parts:
        loader.load(part)
    loader.finish()
    connection.check_constraints()
    return loader.notes


@pytest.mark.django_db
def test_a_finished_recording_comes_back_with_its_counts_and_no_values():
    finished = Recording.objects.create(
        ended_at=timezone.now(), frozen=b'{"patterns": []}', keeps_values=True
    )
    Recording.objects.create(name="running")

    load(empty_out())

    restored = Recording.objects.get()
    assert (restored.pk, restored.frozen, restored.keeps_values) == (finished.pk, finished.frozen, False)


@pytest.mark.django_db
def test_the_triggers_of_every_region_come_back_paused():
    for region in ("", "eu-west-1"):
        Trigger.objects.create(name="t", region=region, table="Orders", settings_text='{"bisect": true}')

    assert "The triggers are paused" in load(empty_out())[0]

    restored = sorted((one.region, one.enabled, one.settings.bisect) for one in Trigger.everywhere.all())
    assert restored == [("", False, True), ("eu-west-1", False, True)]


def test_ended_shakes_come_back_also_when_their_owner_is_gone(admin_user):
    kept, orphan = make_shake(admin_user), make_shake(gone := User.objects.create(username="gone"))
    gone.delete()
    SavedShake.objects.create(name="running", source=1, state=b"{}")
    before = list(SavedShake.objects.exclude(ended_at=None).values("id", "ended_at", "started_by", "report"))

    load(empty_out())

    assert list(SavedShake.objects.values("id", "ended_at", "started_by", "report")) == before
    owners = SavedShake.objects.values_list("id", "owner__username", "source")
    assert list(owners) == [(orphan.pk, None, 0), (kept.pk, "admin", 0)]


@pytest.mark.django_db
def test_records_come_back_exactly_and_new_ones_follow_them():
    design = SavedDesign.objects.create(id=5000, name="d", document='{"name": "\\u0000 \N{SNOWMAN}"}')
    SavedDesign.objects.update(updated_at=datetime(2020, 1, 2, 3, 4, 5, 678901, UTC))
    run = make_run("passed")
    run.keep_histories({"sets": [{"value": 1}]})
    schedule = Schedule.objects.create(drill="random", every_s=600, enabled=False)
    Firing.objects.create(schedule=schedule, run=run, due_at=timezone.now(), attempt_at=timezone.now())
    before = [list(model.objects.values()) for model in (SavedDesign, Run, Schedule, Firing)]

    load(empty_out())

    assert [list(model.objects.values()) for model in (SavedDesign, Run, Schedule, Firing)] == before
    assert run.histories() == {"sets": [{"value": 1}]}
    assert SavedDesign.objects.create(name="next").pk > design.pk


@pytest.mark.django_db
def test_an_unfinished_run_is_left_out_with_what_refers_to_it():
    schedule = Schedule.objects.create(drill="random", every_s=600)
    Firing.objects.create(schedule=schedule, run=make_run(), due_at=timezone.now(), attempt_at=timezone.now())
    load(empty_out())
    assert (Schedule.objects.count(), Firing.objects.count(), Run.objects.count()) == (1, 0, 0)


@pytest.mark.django_db
def test_schedules_come_back_paused_and_owe_no_webhook():
    now = timezone.now()
    schedule = Schedule.objects.create(drill="random", every_s=600, next_at=now)
    Firing.objects.create(schedule=schedule, due_at=now, attempt_at=now, delivery="pending")
    assert load(empty_out()) == ["Paused 1 of the schedules. Resume them under Drills > Schedules."]
    assert list(Schedule.objects.values_list("enabled", "next_at")) == [(False, None)]
    assert Firing.objects.get().delivery == "none"


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("INSERT INTO django_migrations VALUES (DEFAULT, 'tables', '9999_later', now())", "runs a newer"),
        ("DELETE FROM django_migrations WHERE app = 'queues'", "runs an older"),
        ("DELETE FROM django_migrations", "holds no cluster"),
    ],
)
def test_a_cluster_of_another_release_is_not_saved(change, cause):
    with connection.cursor() as cursor:
        cursor.execute(change)
    with pytest.raises(ArchiveError, match=cause):
        save(io.BytesIO())


@pytest.mark.django_db
def test_records_follow_their_table_to_its_new_id_or_go_with_it():
    kept, withdrawn, new = (CatalogEntry.objects.create(name=name) for name in "abc")
    for table in (kept, withdrawn):
        ScalingActivity.objects.create(table=table, at=1, direction="read", from_units=1, to_units=2)
        LoadedSamples.objects.create(table=table, digests=[table.name])
    load(empty_out(), {kept.pk: new.pk})
    assert [activity.table for activity in ScalingActivity.objects.all()] == [new]
    assert list(LoadedSamples.objects.values_list("table", "digests")) == [(new.pk, ["a"])]


@pytest.mark.django_db
def test_saved_searches_come_back_in_every_region_but_not_of_sandboxes_or_going_tables():
    for place in ({}, {"region": "eu-west-1"}, {"sandbox": 7}, {"region": "us-west-2"}):
        CatalogEntry.objects.create(name="a", deleting=place.get("region") == "us-west-2", **place)
        SavedSearch.objects.create(table="a", name="mine", parameters="size=1", **place)
    parts = list(records.contents())
    SavedSearch.everywhere.all().delete()
    load(parts)
    assert sorted(SavedSearch.everywhere.values_list("sandbox", "region", "parameters")) == [
        (0, "", "size=1"),
        (0, "eu-west-1", "size=1"),
    ]


@pytest.mark.django_db
def test_a_record_of_a_table_does_not_replace_one_of_a_sandbox():
    old, new = (CatalogEntry.objects.create(name=name) for name in "ab")
    values = {"at": 1, "direction": "read", "from_units": 1, "to_units": 2}
    taken = ScalingActivity.objects.create(table=old, **values).pk
    parts = empty_out()
    theirs = CatalogEntry.objects.create(name="a", sandbox=7)
    ScalingActivity.objects.create(pk=taken, table=theirs, **values)
    load(parts, {old.pk: new.pk})
    assert {activity.table_id for activity in ScalingActivity.objects.all()} == {theirs.pk, new.pk}


@pytest.mark.django_db
def test_users_join_those_of_the_cluster_and_no_token_gains_rights():
    texts = {}
    for name, role in {"admin": Role.ADMIN, "ada": Role.OPERATOR, "bob": Role.VIEWER}.items():
        user = User.objects.create_user(name, password="old", **flags_of(role))
        _, texts[name] = tokens.issue(user, "ci")
        AccessKey.objects.create(user=user, access_key_id=name, secret="s")
    parts = empty_out()
    for name in ("bob", "admin"):
        User.objects.create_superuser(name, password="new")

    notes = load(parts)

    users = {user.username: user for user in User.objects.all()}
    assert users["admin"].check_password("new")
    assert users["ada"].check_password("old")
    disabled = Accounts.disabled()
    enable(["ada"], [token.pk for token in disabled.tokens], [key.access_key_id for key in disabled.keys])
    assert {name: tokens.user_for_token(text) for name, text in texts.items()} == users | {"bob": None}
    assert {key.access_key_id: key.user for key in AccessKey.objects.all()} == {
        name: users[name] for name in ("admin", "ada")
    }
    assert ["left out" in note for note in notes] == [False, True, False]


@pytest.mark.django_db
def test_no_password_token_or_key_of_the_archive_works_until_it_is_enabled():
    texts = []
    for name in ("admin", "ada"):
        user = User.objects.create_superuser(name, password="old")
        texts.append(tokens.issue(user, "ci")[1])
        AccessKey.objects.create(user=user, access_key_id=name, secret="s")
    parts = empty_out()
    User.objects.create_superuser("admin", password="new")

    notes = load(parts)

    assert [tokens.user_for_token(text) for text in texts] == [None, None]
    assert load_keys().keys() == {OWN_KEY_ID}
    assert authenticate(username="ada", password="old") is None
    assert authenticate(username="admin", password="new")
    assert "`ringside enable`" in notes[-1]


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (encode(Records("later.model", b"[]")), r"holds later\.model, .* Upgrade"),
        (encode(Records("drills.drill", b'[{"pk": 1, "fields": {"later": 1}}]')), r"drills\.drill\.later"),
        (encode(Records("drills.drill", b"{")), "damaged: the records of drills.drill"),
        (encode(Items(7, [])), "do not belong to holder 7"),
        (b"\xc1", "a part cannot be read"),
    ],
)
def test_right_checksums_do_not_excuse_wrong_contents(payload, cause):
    writer = FrameWriter(file := io.BytesIO())
    writer.write(encode(Start(timezone.now())))
    writer.write(payload)
    writer.end()
    with pytest.raises(ArchiveError, match=cause):
        Inventory.of(file)
