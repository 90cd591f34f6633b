import importlib.metadata
import re
import subprocess
import sys
import sysconfig
import tarfile
import tomllib
import urllib.request
import venv
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--directory", folder, "--target"]
    subprocess.run([*build, "sdist"], cwd=CHECKOUT, check=True, capture_output=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as sdist:
        sdist.extractall(folder, filter="data")
    subprocess.run([*build, "wheel"], cwd=next(folder.glob("*/")), check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def sources(pattern):
    tops = ("console", "frontend", "pytest_ringside", "storeengine")
    files = (path for top in tops for path in (CHECKOUT / top).rglob(pattern))
    return [path for path in files if path.is_file() and path.suffix != ".pyc" and path.name[0] != "."]


def test_the_wheel_holds_every_file_and_the_procfile(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        assert archive.read("console/launcher/Procfile") == (CHECKOUT / "Procfile").read_bytes()
    assert {str(path.relative_to(CHECKOUT)) for path in sources("*")} <= names
    assert {".html", ".css", ".js", ".sql"} <= {Path(name).suffix for name in names}


def test_both_wheels_bring_the_whole_plugin(wheel, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--directory", tmp_path, "--target", "wheel"]
    subprocess.run(build, cwd=CHECKOUT / "pytest_ringside", check=True, capture_output=True)
    modules = {f"pytest_ringside/{path.name}" for path in (CHECKOUT / "pytest_ringside").glob("*.py")}
    for one in (wheel, *tmp_path.glob("*.whl")):
        with zipfile.ZipFile(one) as archive:
            assert modules <= set(archive.namelist())
            (entry_points,) = (name for name in archive.namelist() if name.endswith("/entry_points.txt"))
            assert b"[pytest11]\nringside = pytest_ringside.plugin" in archive.read(entry_points)


def test_the_image_is_given_all_that_the_wheel_is_built_from():
    target = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"][
        "wheel"
    ]
    given = re.findall("^!(.*)", (CHECKOUT / ".dockerignore").read_text(), re.MULTILINE)
    assert {*target["packages"], *target["force-include"], target["hooks"]["custom"]["path"]} <= set(given)


def test_the_compose_files_app_can_reach_the_cluster_and_other_machines_cannot():
    services = yaml.safe_load((CHECKOUT / "compose.yaml").read_text())["services"]
    cluster, app = (services[name]["environment"] for name in ("ringside", "app"))
    assert cluster["RINGSIDE_AWS_KEY"] == f"{app['AWS_ACCESS_KEY_ID']}:{app['AWS_SECRET_ACCESS_KEY']}"
    assert cluster["RINGSIDE_API_URL"] == app["AWS_ENDPOINT_URL"]
    assert urlsplit(app["RINGSIDE_URL"]).hostname in cluster["RINGSIDE_ALLOWED_HOSTS"].split(",")
    assert {port.split(":")[0] for port in services["ringside"]["ports"]} == {"127.0.0.1"}


def test_the_wheel_holds_the_chart_library_and_does_not_need_its_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert b"var uPlot" in archive.read("ringside_static/uplot/uPlot.iife.js")
        assert b".uplot" in archive.read("ringside_static/uplot/uPlot.min.css")
        assert b"MIT Licensed" in archive.read("ringside_static/uplot/uPlot.iife.js")
    assert not re.search("uplot|ipython", (CHECKOUT / "requirements.txt").read_text())


@pytest.mark.long
def test_runs_from_the_wheel_with_its_demo(wheel, tmp_path, start_cluster):
    venv.create(tmp_path, symlinks=True)
    packages = next(tmp_path.glob("lib/*/site-packages"))
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(packages)
    # This lends the dependencies, but not the checkout: .pth files in the lent folder are not read.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    cluster = start_cluster("--nodes", 3, "--any-key", command=(tmp_path / "bin/python", "-m", "console"))
    cluster.env["AWS_SECRET_ACCESS_KEY"] = "any"
    assert cluster.client().list_tables()["TableNames"] == ["Carts", "Shop"]
    assert cluster.client().scan(TableName="Shop", Limit=1)["Count"] == 1
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with browser.open(cluster.url) as page:
        stylesheet = re.search(r'href="(/static/[^"]+\.css)"', page.read().decode())[1]
    with browser.open(cluster.url + stylesheet) as response:
        assert response.headers.get_content_type() == "text/css"
    cluster.stop()


def test_every_dependency_is_pinned_within_its_range():
    pins = dict(
        re.findall(r"^([\w-]+)==([^\s;]+)", (CHECKOUT / "requirements.txt").read_text(), re.MULTILINE)
    )
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    pending = [Requirement(line) for line in project["dependencies"]]
    pending = [each for each in pending if not each.marker or each.marker.evaluate()]
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        assert name in pins
        assert pins[name] in requirement.specifier, requirement
        for needed in map(Requirement, importlib.metadata.requires(name) or []):
            # Other platforms and Python versions may need more; the pins are those of one.
            is_conditional = needed.marker and not re.fullmatch(r'extra == "[\w-]+"', str(needed.marker))
            extras = ("", *requirement.extras)
            if not is_conditional and any(
                not needed.marker or needed.marker.evaluate({"extra": e}) for e in extras
            ):
                pending.append(needed)


def test_every_variable_is_documented():
    code = "".join(path.read_text() for path in [*sources("*.py"), *(CHECKOUT / "scripts").glob("*.py")])
    used = set(re.findall(r'"(RINGSIDE_[A-Z_]*[A-Z])"', code))
    documented = set(
        re.findall(r"`(RINGSIDE_[A-Z_]+)`", (CHECKOUT / "docs/reference/settings.md").read_text())
    )
    assert used == documented
