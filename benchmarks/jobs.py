"""The work that every engine is given, and the check of what an engine did with it.

Each task adds one to its first parent's output, and a root to its run's input. So outputs prove that data
flowed, and the value that a call receives says which run made it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self

STRIDE = 1_000_000  # between the inputs of two runs; no graph is deeper
HOLD = -1.0  # as a node's seconds: the call lasts until it is released


class NoFigure(Exception):
    """Why something could not be measured."""


class Node(NamedTuple):
    after: Sequence[int] = ()  # places of earlier nodes
    seconds: float = 0.0


class Call(NamedTuple):
    value: int
    node: int
    started: float
    ended: float


@dataclass(frozen=True)
class Job:
    shape: Literal["fan", "chain", "graph", "map"]
    nodes: Sequence[Node]
    runs: int = 1
    together: bool = True  # else each run starts when the last has ended
    writes: bool = False
    resources: int = 0  # that the runs share out, one to each

    @classmethod
    def read(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{**fields, "nodes": [Node(*node) for node in fields["nodes"]]})

    @property
    def tasks(self) -> int:
        return self.runs * len(self.nodes)

    @property
    def leaves(self) -> list[int]:
        parents = {parent for node in self.nodes for parent in node.after}
        return [place for place in range(len(self.nodes)) if place not in parents]


def fan(width: int, seconds: float = 0.0, **rest: Any) -> Job:
    return Job("fan", [Node((), seconds)] * width, **rest)


def chain(length: int, seconds: float = 0.0, **rest: Any) -> Job:
    return Job("chain", [Node((place - 1,) if place else (), seconds) for place in range(length)], **rest)


def check(job: Job, calls: Sequence[Call], outputs: Sequence[Sequence[int]]) -> None:
    """Every task ran once, after its parents and alone on its resource, and every output is right."""
    made = {(call.value // STRIDE, call.node): call for call in calls}
    if len(calls) != job.tasks or len(outputs) != job.runs:
        raise _failed(f"{len(calls)} calls for {job.tasks} tasks, and {len(outputs)} results for {job.runs}")
    depths: list[int] = []
    for node in job.nodes:
        depths.append(depths[node.after[0]] + 1 if node.after else 1)
    leaves = job.leaves
    for run, output in enumerate(outputs):
        for place, node in enumerate(job.nodes):
            if (call := made.get((run, place))) is None:
                raise _failed(f"task {place} of run {run} was never called")
            if any(made[run, parent].ended > call.started for parent in node.after):
                raise _failed(f"task {place} of run {run} started before a parent had ended")
        if list(output) != [run * STRIDE + depths[leaf] for leaf in leaves]:
            raise _failed(f"run {run} gave the wrong output")
    if job.resources:
        turns = sorted((call.value // STRIDE % job.resources, call.started, call.ended) for call in calls)
        for (resource, _, ended), (same, started, _) in pairwise(turns):
            if resource == same and started < ended:
                raise _failed(f"two calls held resource {resource} at once")


def _failed(what: str) -> NoFigure:
    return NoFigure(f"failed its check: {what}")
