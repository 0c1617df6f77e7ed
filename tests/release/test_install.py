"""Interlock, installed far from its checkout in each way that a user would."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.support.daemon import REPOSITORY, serving
from tests.support.programs import need

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]  # the first install downloads every dependency

NEWEST_PYTHON = "python3.14"
SOURCES = ["LICENSE", "README.md", "migrations", "pyproject.toml", "scheduler", "storage"]


def run(*command, cwd=None, **variables):
    hidden = ("PYTHONPATH", "VIRTUAL_ENV", "GIT_DIR", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    environment |= {"UV_SYSTEM_CERTS": "1", "UV_PYTHON_DOWNLOADS": "never", **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}:\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def uv():
    return need("uv")


@pytest.fixture(scope="module")
def built(uv, tmp_path_factory):
    """The wheel is built from the source archive."""
    folder = tmp_path_factory.mktemp("built")
    run(uv, "build", "--python", sys.executable, "--out-dir", folder, REPOSITORY)
    return folder


@pytest.fixture
def wheel(built):
    return next(built.glob("*.whl"))


@pytest.fixture
def archive(built):
    return next(built.glob("*.tar.gz"))


@pytest.fixture
def git_url(tmp_path):
    folder = tmp_path / "repository"
    folder.mkdir()
    run("cp", "-R", ".gitignore", *SOURCES, folder, cwd=REPOSITORY)
    git = ["git", "-C", folder, "-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Release"]):
        run(*git, *arguments)
    return f"git+{folder.as_uri()}"


def test_the_source_archive_holds_nothing_stray(archive):
    with tarfile.open(archive) as opened:
        files = [Path(*Path(name).parts[1:]) for name in opened.getnames()]
    assert {file.parts[0] for file in files} == {*SOURCES, "PKG-INFO", ".gitignore"}
    assert not [file for file in files if "__pycache__" in file.parts]


def test_the_wheel_holds_every_file_of_the_packages_and_the_licence(wheel):
    with zipfile.ZipFile(wheel) as opened:
        names = set(opened.namelist())
    packages = {
        "interlock": "scheduler/interlock",
        "interlock_storage": "storage/interlock_storage",
        "interlock_migrations": "migrations",
    }
    assert {name for name in names if ".dist-info/" not in name} == {
        f"{package}/{file.relative_to(REPOSITORY / folder)}"
        for package, folder in packages.items()
        for file in (REPOSITORY / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert {"interlock/py.typed", "interlock_storage/py.typed"} <= names
    assert any(name.endswith("/licenses/LICENSE") for name in names)


@pytest.mark.parametrize(
    ("source", "python"), [("wheel", NEWEST_PYTHON), ("archive", "python3.11"), ("git_url", "python3.11")]
)
def test_a_new_project_runs_at_once(source, python, uv, request, tmp_path, database_url):
    """With no extra, and the newest release of each dependency."""
    venv, project = tmp_path / "venv", tmp_path / "project"
    run(uv, "venv", "--python", need(python), venv, cwd=tmp_path)
    run(uv, "pip", "install", "--python", venv, request.getfixturevalue(source), cwd=tmp_path)
    interlock = venv / "bin/interlock"

    run(interlock, "init", project)
    assert json.loads(run(interlock, "run", "plan.yaml", "--json", cwd=project))["state"] == "succeeded"

    if source == "wheel":
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "executable", str(venv / "bin/python"))
            with serving(project, database_url, env={"PYTHONPATH": ""}) as daemon:
                assert b"console.js" in daemon.request("GET", "/").body
                assert daemon.request("GET", "/openapi.json").json["info"]["title"] == "Interlock"
                assert daemon.terminate() == 0
    shutil.rmtree(venv)
