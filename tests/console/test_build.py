"""The files in the wheel are the ones that the source builds."""

import re
import subprocess

import pytest

from interlock.api.pages import STATIC
from tests.support.browser import SOURCE, packages
from tests.support.programs import need


@pytest.mark.slow
def test_the_shipped_files_match_their_source(tmp_path):
    packages()
    subprocess.run([need("node"), "build.js", tmp_path], cwd=SOURCE, check=True)
    built, shipped = (
        {file.name: file.read_bytes() for file in each.iterdir()} for each in (tmp_path, STATIC)
    )
    stale = sorted(name for name in built | shipped if built.get(name) != shipped.get(name))
    assert not stale, "run `npm run build` in console/"


@pytest.mark.slow
def test_the_source_type_checks_and_is_formatted():
    packages()
    checked = subprocess.run([need("npm"), "run", "check"], cwd=SOURCE, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_the_lock_file_names_no_registry():
    assert not re.search(r'"resolved"', (SOURCE / "package-lock.json").read_text())


def test_each_bundled_library_ships_with_its_licence():
    named = re.findall(r"^== (\S+) ", (STATIC / "licences.txt").read_text(), re.MULTILINE)
    assert {"preact", "@dagrejs/dagre", "@dagrejs/graphlib", "@fontsource-variable/inter"} <= set(named)
