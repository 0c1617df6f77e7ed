"""One command refreshes the page, from the JSON alone."""

import shutil
from xml.etree import ElementTree

import pytest

from benchmarks import page
from benchmarks.groups import GROUPS
from benchmarks.results import Figure, Row, Table
from interlock import InvalidInput


def table(ours=12345.0, partial=False):
    figures = {"Interlock": Figure([ours]), "DBOS": Figure(problem="not installed")}
    row = Row("A <fan> | of reads", "tasks/s", figures, "3 times the rival", "at least 10", False)
    return Table([row], "bin/bench rivals", "2026-01-02", "2 cores", "DBOS 3", 9.0, partial)


@pytest.fixture
def copy(tmp_path):
    shutil.copy(page.PAGE, tmp_path)
    return tmp_path / page.PAGE.name


def test_a_lost_row_and_a_missing_rival_are_published_as_that(copy):
    page.publish({"rivals": table()}, copy)
    text = copy.read_text()
    assert (
        "| A &lt;fan> \\| of reads | tasks/s | 12,300 | no figure | 3 times the rival | at least 10: MISSED |"
        in text
    )
    assert "DBOS: not installed" in text
    assert "`bin/bench rivals` took 9 s on 2026-01-02: 2 cores. DBOS 3." in text
    drawn = list(ElementTree.parse(copy.with_suffix("") / "rivals.svg").getroot().itertext())
    assert {"A <fan> | of reads", "12,300", "no figure"} <= set(drawn)


def test_publishing_one_group_replaces_its_figures_and_keeps_the_others(copy):
    page.publish({name: table() for name in GROUPS}, copy)
    page.publish({"scale": table(777_000)}, copy)
    assert copy.read_text().count("| 12,300 | no figure") == len(GROUPS) - 1
    assert copy.read_text().count("| 777,000 | no figure") == 1


def test_a_partial_run_is_not_published(copy):
    with pytest.raises(InvalidInput, match="can't be published"):
        page.publish({"scale": table(), "rivals": table(partial=True)}, copy)
    assert copy.read_text() == page.PAGE.read_text()
