"""Each example's README, typed line by line, and the history that it leaves."""

import re
import shlex
import string
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import interlock
from tests.support.daemon import REPOSITORY

EXAMPLES = REPOSITORY / "examples"
FOLDERS = sorted(path.parent.name for path in EXAMPLES.glob("*/README.md"))
SCRIPTED = {path.parent.name for path in EXAMPLES.glob("*/script.py")}
DENIED = "set rail B to 3.6 V"  # by the power supply's guard


@pytest.fixture(autouse=True)
def _in_the_checkout(database_url, monkeypatch):
    monkeypatch.setenv("INTERLOCK_DATABASE_URL", database_url)
    monkeypatch.chdir(REPOSITORY)


def type_in(readme: Path) -> str:
    """Gives what the commands said. One must exit with 0, unless its comment gives another status."""
    names, said = {}, ""
    for line in "".join(re.findall(r"```sh\n(.*?)```", readme.read_text(), re.DOTALL)).splitlines():
        status = int(found[1]) if (found := re.search(r"# .*status (\d)", line)) else int(DENIED in line)
        name, command = re.fullmatch(r"(?:(\w+)=)?(.*)", line).groups()
        if name and not command.startswith("$(bin/interlock"):
            names[name] = subprocess.check_output(["sh", "-c", f"printf %s {command}"], text=True)
            continue
        command = string.Template(command[2:-1] if name else command).substitute(names)
        program, *arguments = shlex.split(command, comments=True)
        if program == "bin/interlock":
            result = interlock(*arguments, expect=status)
            names[name] = result.out.strip()
            said += result.err + result.out
        else:
            assert program == "python3"
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return said


def files(folder: Path) -> dict[Path, bytes]:
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path: path.read_bytes() for path in found}


def judge_histories(tmp_path, monkeypatch):
    """From an empty folder, where there is no configuration and so no tool."""
    monkeypatch.chdir(tmp_path)
    runs = interlock("runs", "list", "--json").json["items"]
    assert runs and interlock("audit", "--json").json["runs"] == len(runs)
    exports = {tmp_path / f"{run['id']}.jsonl": run for run in runs}
    for path, run in exports.items():
        path.write_text(interlock("runs", "events", run["id"]).out)
        run |= interlock("runs", "show", run["id"], "--json").json | run  # the listing is the stored summary
    monkeypatch.setenv("INTERLOCK_DATABASE_URL", f"postgresql:///none?host={tmp_path}")
    for path, stored in exports.items():
        replayed = interlock("runs", "replay", path, "--json").json
        for field in ("state", "status", "output", "usage", "tasks", "writes", "seq"):
            assert replayed[field] == stored[field], field
    assert interlock("audit", *exports, "--json").json["ok"]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name == "charge-once")) for name in FOLDERS]
)
def test_a_readme_works_as_typed_and_its_runs_replay_with_no_tools(name, tmp_path, monkeypatch):
    before = files(EXAMPLES / name)
    said = type_in(EXAMPLES / name / "README.md")
    for plan in (EXAMPLES / name).glob("*.yaml"):
        assert interlock("check", plan, "--json").json["warnings"] == []
    assert ("is scripted: no real model is called" in said) == (name in SCRIPTED)
    assert files(EXAMPLES / name) == before
    judge_histories(tmp_path, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["code-review", "expense-report"])
def test_a_readme_whose_example_keeps_state_can_be_followed_again(name):
    counts = []
    for _ in range(2):
        type_in(EXAMPLES / name / "README.md")
        counts.append(len(interlock("runs", "list", "--json").json["items"]))
    assert counts[1] > counts[0]


def test_the_index_lists_every_example():
    listed = re.findall(r"^\| \[.*?\]\((.*?)/README.md\)", (EXAMPLES / "README.md").read_text(), re.MULTILINE)
    assert sorted(listed) == FOLDERS
