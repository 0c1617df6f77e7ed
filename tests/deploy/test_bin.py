"""The programs in bin/, in a fresh copy of the project, with an empty home and no uv."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.chart import ROOT

pytestmark = pytest.mark.slow

SHELL_TOOLS = ("cat", "cksum", "dirname", "getconf", "readlink", "realpath", "tr", "uname")
REPORT = "import os, sys; print(os.getpid(), os.getcwd(), sys.argv[1:]); sys.exit(7)"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = tmp_path_factory.mktemp("fresh") / "a machine"
    for folder in ("home", "path", "elsewhere", "the project/tests", "the project/simulator"):
        (machine / folder).mkdir(parents=True)
    parts = ["bin", "migrations", "scheduler", "storage", "pyproject.toml", "uv.lock", "README.md"]
    subprocess.run(["cp", "-R", *parts, machine / "the project"], cwd=ROOT, check=True)
    (machine / "the project/simulator/__main__.py").write_text(REPORT)
    (machine / "the project/tests/test_one.py").write_text("def test_storage(): pass")
    for tool in SHELL_TOOLS:
        (machine / "path" / tool).symlink_to(shutil.which(tool))
    (machine / "path/python3").symlink_to(os.path.realpath(sys.executable))
    yield machine
    shutil.rmtree(machine)


def start(machine, program, *arguments, **variables):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "PYTEST_"))
    }
    return subprocess.Popen(
        [machine / "the project/bin" / program, *arguments],
        cwd=machine / "elsewhere",
        env=inherited | {"HOME": str(machine / "home"), "PATH": str(machine / "path")} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_two_at_once_set_up_once_and_each_becomes_its_program(machine):
    shutil.rmtree(machine / "the project/.venv", ignore_errors=True)
    both, said = [start(machine, "simulate", "two words") for _ in range(2)], ""
    for process in both:
        output, errors = process.communicate()
        assert (process.returncode, output) == (
            7,
            f"{process.pid} {machine / 'elsewhere'} ['two words']\n",
        ), errors
        said += errors
    assert said.count("Setting up") == 1


def test_it_installs_again_only_when_something_has_changed(machine):
    project = machine / "the project"
    start(machine, "simulate").communicate()
    stamp = project / ".venv/develop.stamp"
    before = stamp.stat().st_mtime_ns
    assert start(machine, "simulate").communicate()[1] == ""
    assert stamp.stat().st_mtime_ns == before

    (project / "migrations/9999_new.sql").write_text("SELECT 1;")
    start(machine, "simulate").communicate()
    assert list(project.glob(".venv/lib/*/site-packages/interlock_migrations/9999_new.sql"))


@pytest.mark.parametrize(
    ("arguments", "parallel"),
    [(["-k", "storage"], True), (["tests/test_one.py::test_storage"], False)],
)
def test_tests_run_in_parallel_unless_a_path_is_given(machine, arguments, parallel):
    output, errors = start(machine, "test", *arguments).communicate()
    assert "1 passed" in output, errors
    assert ("workers" in output) == parallel


def test_without_python_it_says_so(tmp_path):
    shutil.copytree(ROOT / "bin", tmp_path / "bin")
    for tool in SHELL_TOOLS:
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = subprocess.run(
        [tmp_path / "bin/interlock"], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "needs Python 3.11" in done.stderr
