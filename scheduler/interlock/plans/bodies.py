"""Compiles the kinds of node that hold no other node, and the checks on any node."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from interlock.model.errors import InvalidInput
from interlock.model.specs import MODEL_PREFIX
from interlock.model.values import Json
from interlock.plans import document
from interlock.plans.contracts import Contract
from interlock.plans.defects import Place, quoted
from interlock.plans.expressions import OPEN, ExpressionError, Template, pattern, template
from interlock.plans.flow import name_fault
from interlock.plans.graph import Agent, AgentTool, Approval, Check, CompiledPlan, Planner, ToolCall, Wait
from interlock.plans.resources import resource_fields
from interlock.plans.sight import Sight

NO_ARGS = template({})

Stored: TypeAlias = Callable[[str, Place, Sight], CompiledPlan | None]


def tool_call(tool: str, node: document.Node, place: Place, sight: Sight) -> ToolCall:
    return ToolCall(
        _tool_name(tool, (*place, "tool"), sight),
        arguments(node.args, (*place, "args"), sight, "feedback"),
        node.effect,
        _resources(node.resources, (*place, "resources"), sight) if node.resources else (),
        approval(node.approval, (*place, "approval"), sight, "args") if node.approval else None,
    )


def approval(asked: document.Approval, place: Place, sight: Sight, *extra: str) -> Approval:
    if asked.expires == 0:
        sight.error((*place, "expires"), "has an approval that expires at once. Give it time, such as 2h.")
    return Approval(sight.template(asked.subject, (*place, "subject"), *extra), asked.role, asked.expires)


def wait(waited: document.Wait, place: Place, sight: Sight) -> Wait:
    if (waited.signal is None) == (waited.for_ is None):
        sight.error(place, 'must wait for either a "signal" or a time ("for"). `timeout` limits a signal.')
    elif waited.signal is None and waited.schema_ is not None:
        sight.error((*place, "schema"), "has a schema, but waits for no signal. Remove it.")
    elif waited.signal and (
        fault := "can't be computed" if OPEN in waited.signal else name_fault(waited.signal)
    ):
        sight.error((*place, "signal"), f"waits for the signal {quoted(waited.signal)}, whose name {fault}.")
    return Wait(waited.signal, contract(waited.schema_, (*place, "schema"), sight), waited.for_)


def agent(loop: document.Agent, place: Place, sight: Sight, stored: Stored) -> Agent:
    tools: dict[str, AgentTool] = {}
    for index, entry in enumerate(loop.tools):
        where = (*place, "tools", index)
        fixed = None if entry.args in (None, {}) else arguments(entry.args, (*where, "args"), sight)
        if entry.tool and not entry.plan:
            tool = AgentTool(_tool_name(entry.tool, where, sight), fixed)
        elif entry.plan and not entry.tool:
            if (plan := stored(entry.plan, (*where, "plan"), sight)) is None:
                continue
            tool = AgentTool(entry.plan.partition("@")[0], fixed, plan, entry.plan)
        else:
            sight.error(where, 'has an entry in "tools" that needs either "tool" or "plan".')
            continue
        if tools.setdefault(tool.name, tool) is not tool:
            sight.error(where, f"offers {quoted(tool.name)} twice, and a model couldn't tell them apart.")
    return Agent(
        loop.model,
        None if loop.system is None else sight.template(loop.system, (*place, "system")),
        sight.template(loop.prompt, (*place, "prompt"), "feedback"),
        tuple(tools.values()),
        loop.max_turns,
        loop.max_tokens,
        loop.max_calls,
    )


def planner(asked: document.Planner, place: Place, sight: Sight) -> Planner:
    if not sight.budgeted and place[:-1] not in sight.findings.damaged:
        sight.error(place, "is a planner, so it needs a budget, such as `budget: {usd: 1, turns: 10}`.")
    tools = [_tool_name(tool, (*place, "tools", n), sight) for n, tool in enumerate(asked.tools)]
    prompt = sight.template(asked.prompt, (*place, "prompt"), "feedback")
    unique = tuple(dict.fromkeys(tools))
    return Planner(asked.model, prompt, unique, asked.max_nodes, asked.replans, asked.max_turns)


def checks(written: document.Checks, place: Place, sight: Sight, *extra: str) -> tuple[Check, ...]:
    found = []
    for index, check in enumerate(written):
        where = (*place, index)
        if isinstance(check, str):
            found.append(Check(check, condition=sight.expression(check, where, *extra)))
        else:
            args = arguments(check.args, (*where, "args"), sight, *extra)
            found.append(Check(check.tool, call=ToolCall(_tool_name(check.tool, where, sight), args)))
    return tuple(found)


def contract(schema: Json, place: Place, sight: Sight) -> Contract | None:
    try:
        return None if schema is None else Contract(schema)
    except InvalidInput as error:
        sight.findings.error(place, f"in {sight.owner}, {quoted(place[-1])}: {error}")
        return None


def arguments(args: Json, place: Place, sight: Sight, *extra: str) -> Template:
    if args is None:
        return NO_ARGS
    if not isinstance(args, dict) and not is_one_expression(args):
        sight.error(place, 'has "args" that are not a mapping. Write {name: value}, or one ${{ }}.')
    return sight.template(args, place, *extra)


def is_one_expression(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(OPEN) and value.removesuffix("\n").endswith("}}")


def _tool_name(name: str, place: Place, sight: Sight) -> str:
    if name.startswith(MODEL_PREFIX):
        sight.error(place, f"names {quoted(name)} as a tool. A model is called by an agent node.")
    return name


def _resources(written: list[str], place: Place, sight: Sight) -> tuple[Template, ...]:
    found = {}
    for index, text in enumerate(written):
        try:
            compiled, sample = pattern(text)
            resource_fields(sample)
            found[text] = sight.admit(compiled, (*place, index))
        except (ExpressionError, ValueError) as error:
            sight.findings.error((*place, index), f"in {sight.owner}, {error}")
    return tuple(found[text] for text in sorted(found))
