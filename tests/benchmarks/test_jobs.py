"""The check that stands behind every figure, and the targets that figures are held to."""

import pytest

from benchmarks.graphs import as_loop, critical_path, in_waves, read_graphs, scaled
from benchmarks.jobs import STRIDE, Call, Node, NoFigure, chain, check
from benchmarks.results import Figure, Row
from benchmarks.targets import faster_than_rival, grows_at_most, sooner_than_rival
from interlock import InvalidInput
from tests.support.workloads import workloads

JOB = chain(2, runs=2, writes=True, resources=1)
CALLS = [Call(0, 0, 0, 1), Call(1, 1, 1, 2), Call(STRIDE, 0, 2, 3), Call(STRIDE + 1, 1, 3, 4)]
OUTPUTS = [[2], [STRIDE + 2]]


@pytest.mark.parametrize(
    ("calls", "outputs", "complaint"),
    [
        ([*CALLS, CALLS[0]], OUTPUTS, "5 calls for 4 tasks"),
        ([CALLS[0], CALLS[0], *CALLS[2:]], OUTPUTS, "never called"),
        ([CALLS[0], Call(1, 1, 0.5, 2), *CALLS[2:]], OUTPUTS, "before a parent"),
        ([*CALLS[:2], Call(STRIDE, 0, 1.5, 3), CALLS[3]], OUTPUTS, "at once"),
        (CALLS, OUTPUTS[::-1], "wrong output"),
        (CALLS, OUTPUTS[:1], "1 results for 2"),
    ],
)
def test_an_engine_that_cheats_fails_the_check(calls, outputs, complaint):
    check(JOB, CALLS, OUTPUTS)
    with pytest.raises(NoFigure, match=complaint):
        check(JOB, calls, outputs)


def row(**samples):
    return Row("a row", "", {label: Figure(values) for label, values in samples.items()})


def test_medians_are_held_to_the_better_rival():
    figures = {"Interlock": [1, 100, 900], "LangGraph": [5], "DBOS": [20]}
    assert faster_than_rival(row(**figures), 5).holds is True
    assert faster_than_rival(row(**figures), 6).holds is False
    assert sooner_than_rival(row(**figures), 20).holds is True
    assert sooner_than_rival(row(**figures), 19).holds is False
    assert grows_at_most(row(small=[10], large=[14]), 1.3).holds is False


def test_one_failed_repeat_leaves_no_figure_and_no_verdict():
    measured = row(Interlock=[100], LangGraph=[1], DBOS=[1, 1])
    with measured.figures["DBOS"].measuring():
        raise NoFigure("failed its check")
    assert measured.figures["DBOS"].value is None
    assert faster_than_rival(measured, 10).holds is None


def test_waves_wait_for_their_slowest_and_a_loop_for_everything():
    graph = [Node((), 1), Node((), 4), Node((0,), 5), Node((1,), 1)]
    assert [critical_path(each) for each in (graph, in_waves(graph), as_loop(graph))] == [6, 9, 11]
    assert critical_path(scaled(graph, 3)) == 3


def test_the_real_graphs_have_their_recorded_critical_paths():
    graphs = read_graphs(workloads())
    assert len(graphs) == 6
    assert critical_path(graphs["rnaseq"]) == pytest.approx(759.454)


@pytest.mark.parametrize(
    "text",
    [
        "[",
        '{"nodes": []}',
        '{"nodes": [{"id": 1, "seconds": 1, "after": [1]}]}',
        '{"nodes": [{"id": 1, "seconds": 1, "after": [2]}]}',
        '{"nodes": [{"id": 1, "seconds": -1, "after": []}]}',
    ],
)
def test_a_broken_graph_is_refused_by_name(tmp_path, text):
    (tmp_path / "broken.json").write_text(text)
    with pytest.raises(InvalidInput, match=r"broken\.json is not a graph"):
        read_graphs(tmp_path)
