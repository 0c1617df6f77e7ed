"""How each kind of node moves on. Each function may be called at any time, and does what is due."""

from collections.abc import Callable
from typing import Any

from interlock.core.kinds import agent, call, nested, plain, planner
from interlock.core.state import Task
from interlock.core.step import Step
from interlock.plans import graph

KINDS: dict[type, Callable[[Step, Task, Any], None]] = {
    graph.ToolCall: call.advance,
    graph.Value: plain.advance_value,
    graph.Wait: plain.advance_wait,
    graph.Approval: plain.advance_approval,
    graph.Graph: nested.advance_graph,
    graph.Map: nested.advance_map,
    graph.Cycle: nested.advance_cycle,
    graph.SubPlan: nested.advance_plan,
    graph.Agent: agent.advance,
    graph.Planner: planner.advance,
}
