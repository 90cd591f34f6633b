import asyncio
from contextlib import closing

import pytest
from django.core.management import CommandError
from django.db import connection

from console.cluster.control.release import migrate_control
from console.common.region_names import DEFAULT_HOME
from console.launcher.faults import read_faults
from console.launcher.folder import FORMAT_VERSION, DataFolder
from console.launcher.step_runner import StepRunner
from pytest_ringside.throwaway import clean_environment
from tests.formats import contents, samples
from tests.support.cluster import Cluster, another_api, one_more
from tests.support.scrubs import scrub

every_format = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


class Unlaunched(Cluster):
    """A sample whose databases share the tests' server, and of which no process runs."""

    settings = None

    def __init__(self, version, folder, postgres):
        super().__init__(folder)
        self.folder, dumps = samples.unpack(version, self.data)
        self.urls = {name: postgres.create_database() for name in dumps}
        for name, dump in dumps.items():
            samples.load(dump, self.urls[name])
        self.held = self.folder.credentials()
        self.settings = {
            "RINGSIDE_CONTROL_URL": self.urls["control"],
            "RINGSIDE_DATA": str(self.data),
            "RINGSIDE_SECRET_KEY": self.held.secret_key,
        }
        self.env = {
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": self.held.access_key_id,
            "AWS_SECRET_ACCESS_KEY": self.held.secret_access_key,
        }

    def upgrade(self):
        """The part of a start that reads and migrates the folder."""
        zones = self.folder.zones_by_node()
        self.folder.lay_out(zones)
        nodes = [{"name": name, "zone": zone, "url": self.urls[name]} for name, zone in zones.items()]
        environment = clean_environment() | self.settings | {"DJANGO_SETTINGS_MODULE": "console.settings"}

        async def prepare():
            with closing(StepRunner(self.folder, "sample", environment)) as steps:
                await steps.run("prepare", nodes=nodes, demo=False, regions=[DEFAULT_HOME])

        asyncio.run(prepare())


@every_format
def test_a_folder_is_upgraded_and_serves_what_it_held(version, tmp_path, postgres):
    sample = Unlaunched(version, tmp_path, postgres)
    sample.upgrade()
    assert read_faults(sample.folder.faults) == []
    assert sample.folder.credentials() == sample.held
    with one_more(sample, "console", "engine"), another_api(sample) as served:
        contents.check_endpoint(served)


def test_a_control_database_that_a_newer_release_migrated_is_refused(db):
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('tables', '9999_later', now())"
        )
    with pytest.raises(CommandError, match=r"newer Ringside.*tables\.9999_later"):
        migrate_control()


@pytest.mark.long
@every_format
def test_a_folder_starts_as_a_whole_cluster(version, tmp_path):
    cluster = Cluster(tmp_path, "--no-demo")
    samples.rebuild(version, cluster.data)
    held = DataFolder(cluster.data).credentials()
    try:
        cluster.start().wait_healthy()
        assert DataFolder(cluster.data).credentials() == held
        contents.check_endpoint(cluster)
        contents.check_console(cluster)
        assert scrub(cluster)["verdict"] == "clean"
    finally:
        cluster.remove()
