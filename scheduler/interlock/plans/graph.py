"""A compiled plan: what the core runs. It depends on the document alone, never on the tools."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from interlock.model.effects import Effect
from interlock.model.usage import Limit
from interlock.model.values import Json
from interlock.plans.contracts import Contract
from interlock.plans.expressions import Template

FAILURE_LABELS = frozenset({"error", "timeout", "rejected", "exhausted", "escalated"})
PLAIN = ""  # the label of an edge that is taken on success
ELSE = "else"
CYCLE_SUFFIX = "#cycle"


@dataclass(frozen=True, slots=True)
class Edge:
    """All the edges from one node to one unit; they count once in its join."""

    source: str  # as the author named it, so perhaps a member of a cycle
    target: str  # a unit of the same graph
    labels: frozenset[str]


@dataclass(frozen=True, slots=True)
class Check:
    """A condition, or a read-only tool with its arguments."""

    name: str  # the condition's text, or the tool's name
    condition: Template | None = None
    call: ToolCall | None = None


@dataclass(frozen=True, slots=True)
class Approval:
    """A node's body when it stands alone; beside `tool` it is `ToolCall.approval`."""

    subject: Template
    role: str | None = None
    expires: float | None = None


@dataclass(frozen=True, slots=True)
class ToolCall:
    tool: str
    args: Template  # gives an object
    effect: Effect | None = None
    resources: tuple[Template, ...] = ()  # each gives a pattern's text, which may still hold {argument}
    approval: Approval | None = None


@dataclass(frozen=True, slots=True)
class Value:
    value: Template


@dataclass(frozen=True, slots=True)
class Wait:
    signal: str | None = None
    schema: Contract | None = None
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Map:
    over: Template
    name: str  # `as`; the item is bound to this name alone, and its place to `index`
    max_items: int
    concurrency: int
    do: Node


@dataclass(frozen=True, slots=True)
class Graph:
    """Units are nodes and cycles, parents first. Edges and references among them are acyclic."""

    units: Mapping[str, Node]
    unit_of: Mapping[str, str]  # every authored name here, those inside cycles too, to its unit
    output: Template | None = None  # None: an object of the outputs of `ends`
    # Authored names with an edge to END; with no END drawn, those with no edge out.
    ends: tuple[str, ...] = ()
    end_edges: tuple[Edge, ...] = ()  # into END. If there are some and none is taken, nothing ended the graph


@dataclass(frozen=True, slots=True)
class Cycle:
    """A drawn cycle, as the unit `<entry>#cycle`. It has its entry's `join` and outside edges.

    In `round`, the entry has no edge in, and no unit has an edge out of the cycle or back to the entry.
    """

    entry: str
    round: Graph
    back_edges: tuple[Edge, ...]
    max_rounds: int


@dataclass(frozen=True, slots=True)
class SubPlan:
    """A stored plan. It sees nothing outside: `args` is its `input`."""

    reference: str  # name@version
    plan: CompiledPlan
    args: Template


@dataclass(frozen=True, slots=True)
class AgentTool:
    name: str  # the tool's, or the stored plan's
    fixed: Template | None = None  # arguments that the model neither sees nor sets
    plan: CompiledPlan | None = None
    reference: str | None = None  # name@version


@dataclass(frozen=True, slots=True)
class Agent:
    model: str
    system: Template | None
    prompt: Template
    tools: tuple[AgentTool, ...]
    max_turns: int
    max_tokens: int
    max_calls: int  # tool calls in one turn


@dataclass(frozen=True, slots=True)
class Planner:
    model: str
    prompt: Template
    tools: tuple[str, ...]
    max_nodes: int
    replans: int
    max_turns: int  # replies for each proposal, corrections included


Body: TypeAlias = ToolCall | Value | Approval | Wait | Map | Graph | Cycle | SubPlan | Agent | Planner


@dataclass(slots=True, eq=False)
class Node:
    name: str
    body: Body
    definition: Json = None  # as authored; a replan compares these
    place: tuple[str | int, ...] = ()  # the keys that lead to it in the document

    # Its place in its graph.
    join: Literal["all", "any", "quorum", "partial"] = "all"  # `first` is a quorum of 1
    quorum: int = 0
    edges_in: tuple[Edge, ...] = ()
    edges_out: tuple[Edge, ...] = ()
    reads: tuple[str, ...] = ()  # sibling units that it, or anything inside it, refers to
    readers: tuple[str, ...] = ()  # the reverse
    labels: frozenset[str] = frozenset()  # on all edges from this node: exits, back edges and END too
    racers: tuple[str, ...] = ()  # units that only feed this quorum, to be cancelled once it is met
    feeds: Literal["partial", "quorum"] | None = None  # a join that outlives this node's failure
    height: int = 0  # units on the longest path from here to the graph's end

    when: Template | None = None
    route: Template | None = None
    require: tuple[Check, ...] = ()
    contract: Contract | None = None
    verify: tuple[Check, ...] = ()
    repairs: int = 0
    attempts: int | None = None
    timeout: float | None = None  # of each attempt on a tool; of the whole on anything else
    budget: Limit | None = None
    time_budget: float | None = None
    status: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class CompiledPlan:
    name: str
    digest: str
    document: Json  # with its stored sub-plans pinned inside it, so it stands alone
    input: Contract | None
    root: Node  # its body is a Graph; it holds the plan's `budget` and `contract`
    tools: frozenset[str] = field(default_factory=frozenset)  # all that it can call; models with their prefix
