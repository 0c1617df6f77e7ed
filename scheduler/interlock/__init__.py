"""Runs AI-agent workflows as versioned graphs on Postgres."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interlock.client import BlockingClient, Client
    from interlock.embed import Scheduler
    from interlock.model.callers import Caller
    from interlock.model.effects import Effect
    from interlock.model.errors import (
        Blocked,
        Conflict,
        Escalate,
        Failed,
        Forbidden,
        InterlockError,
        InvalidInput,
        NeedsRepair,
        NotApplied,
        NotFound,
        Overloaded,
        Transient,
        Unauthenticated,
        Unreachable,
    )
    from interlock.model.handle import RunHandle
    from interlock.model.replies import RunView
    from interlock.model.requests import RunFilter, Supplied
    from interlock.model.states import RunState, TaskState
    from interlock.plans.defects import PlanError
    from interlock.plans.document import (
        Agent,
        AgentTool,
        Approval,
        Budget,
        Graph,
        Map,
        Node,
        Plan,
        Planner,
        Quorum,
        ToolCheck,
        Wait,
    )
    from interlock.tools import Context, Tool, lifespan, tool

__all__ = [
    "Agent",
    "AgentTool",
    "Approval",
    "Blocked",
    "BlockingClient",
    "Budget",
    "Caller",
    "Client",
    "Conflict",
    "Context",
    "Effect",
    "Escalate",
    "Failed",
    "Forbidden",
    "Graph",
    "InterlockError",
    "InvalidInput",
    "Map",
    "NeedsRepair",
    "Node",
    "NotApplied",
    "NotFound",
    "Overloaded",
    "Plan",
    "PlanError",
    "Planner",
    "Quorum",
    "RunFilter",
    "RunHandle",
    "RunState",
    "RunView",
    "Scheduler",
    "Supplied",
    "TaskState",
    "Tool",
    "ToolCheck",
    "Transient",
    "Unauthenticated",
    "Unreachable",
    "Wait",
    "lifespan",
    "tool",
]

# Each name is imported when it is first used, so that a command starts quickly.
_HOMES = {
    "client": ("BlockingClient", "Client"),
    "embed": ("Scheduler",),
    "model.callers": ("Caller",),
    "model.effects": ("Effect",),
    "model.errors": (
        *("Blocked", "Escalate", "Failed", "NeedsRepair", "NotApplied", "Transient"),
        *("Conflict", "Forbidden", "InterlockError", "InvalidInput", "NotFound", "Overloaded"),
        *("Unauthenticated", "Unreachable"),
    ),
    "model.handle": ("RunHandle",),
    "model.replies": ("RunView",),
    "model.requests": ("RunFilter", "Supplied"),
    "model.states": ("RunState", "TaskState"),
    "plans.defects": ("PlanError",),
    "plans.document": (
        *("Plan", "Node", "Agent", "AgentTool", "Approval", "Budget", "Graph", "Map", "Planner"),
        *("Quorum", "ToolCheck", "Wait"),
    ),
    "tools": ("Context", "Tool", "lifespan", "tool"),
}

if not TYPE_CHECKING:  # a type checker must still see a mistyped name

    def __getattr__(name: str) -> object:
        if name == "testing":
            return import_module("interlock.testing")
        if (home := next((home for home, names in _HOMES.items() if name in names), None)) is None:
            raise AttributeError(f"module 'interlock' has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(f"interlock.{home}"), name)
        return found

    def __dir__() -> list[str]:
        return __all__
