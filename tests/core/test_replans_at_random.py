"""Random plans, changed at random moments and crashed at others. A seed replays any failure."""

import copy
import os
import random
from collections import Counter

import pytest

from interlock.core import stimuli as st
from interlock.model import events as ev
from interlock.model.calls import Ending, Outcome
from interlock.model.values import digest
from interlock.plans.defects import PlanError
from tests.support.stage import Stage

SEEDS = int(os.environ.get("INTERLOCK_TEST_SEEDS", 60))
TOOLS = ("read", "read", "read", "save", "reserve", "reserve", "send")


def draw_nodes(dice, names, visible=(), depth=0):
    nodes = {}
    for name in names:
        nodes[name] = draw_node(dice, name, nodes, visible, depth)
    return nodes


def draw_node(dice, name, earlier, visible, depth):
    seen = [*earlier, *visible]
    reads = dice.sample(seen, min(len(seen), dice.choice([0, 0, 1, 2])))
    args = {"salt": 0} | {read: f"${{{{ has(nodes.{read}) ? digest(nodes.{read}) : '' }}}}" for read in reads}
    node = {"tool": dice.choice(TOOLS), "args": args}
    kind = dice.random() if depth < 2 else 1
    inner = [name + letter for letter in "xyz"[: dice.randint(2, 3)]]
    if kind < 0.12:
        node = {"graph": {"nodes": draw_nodes(dice, inner, seen, depth + 1)}}
    elif kind < 0.24:
        do = {"graph": {"nodes": draw_nodes(dice, inner, seen, 2)}} if dice.random() < 0.5 else node
        node = {"map": {"over": [1, 2, 3], "concurrency": 2, "do": do}}
    elif kind < 0.32:
        review = {"tool": "read", "args": {"salt": 0}, "route": "round < 2 ? 'again' : 'on'"}
        flow = "START -> work\nwork -> review\nreview ?again-> work\nreview ?on-> END"
        node = {"graph": {"nodes": {"work": node, "review": review}, "flow": flow}}
    elif kind < 0.45:
        node = {"tool": "read", "args": args, "route": "digest(output) < 'sha256:8' ? 'low' : 'high'"}
    sources = dice.sample(list(earlier), min(len(earlier), dice.choice([0, 1, 1, 2])))
    node["after"] = [s + (dice.choice(["?low", "?else"]) if "route" in earlier[s] else "") for s in sources]
    if "route" in node:  # so that every label has an edge
        earlier[name] = node
        earlier[name + "_"] = {"tool": "read", "args": {"salt": 0}, "after": [f"{name}?else"]}
    return node


def calls_in(value):
    if isinstance(value, dict):
        yield from [value] if "tool" in value else ()
        for inner in value.values():
            yield from calls_in(inner)


def change(dice, nodes, name):
    nodes, move = copy.deepcopy(nodes), dice.random()
    chosen = dice.choice(list(nodes))
    if move < 0.6:
        dice.choice(list(calls_in(nodes[chosen])))["args"]["salt"] += 1
    elif move < 0.75:
        nodes[name] = draw_node(dice, name, nodes, (), 0)
    elif move < 0.9:
        nodes[chosen]["after"].append(name)
        nodes = {name: {"tool": "read", "args": {"salt": 0}, "after": []}} | nodes
    elif (
        not any(depends_on(nodes[other], chosen) for other in nodes) and "_" not in chosen and len(nodes) > 1
    ):
        del nodes[chosen]
    return nodes


def depends_on(node, name):
    sources = [edge.partition("?")[0] for edge in node["after"]]
    return name in sources or any(name in call["args"] for call in calls_in(node))


def downstream(nodes, names):
    found = set(names)
    while more := {n for n in nodes.keys() - found if any(depends_on(nodes[n], name) for name in found)}:
        found |= more
    return found


def top(path):
    return path.partition("/")[0].partition("[")[0]


def unreliable(dice):
    def call(call):
        if call.attempt == 1 and dice.random() < 0.15:
            return Outcome(dice.choice([Ending.NOT_APPLIED, Ending.TIMEOUT]), output=call.args)
        return call.args

    return dict.fromkeys(TOOLS, call)


def in_effect(stage):
    """The writes that stand in the outside system, which never holds one twice."""
    standing = {}
    for call in stage.ledger:
        if call.mode == "compensate":
            assert standing.pop(call.task.removesuffix("/compensate")) == (call.tool, call.args)
        else:
            assert call.task not in standing, f"{call.task} was repeated"
            standing[call.task] = call.tool, call.args
    return standing


def play_with_changes(seed):
    dice = random.Random(seed)
    while True:
        try:
            nodes = draw_nodes(dice, "abcde"[: dice.randint(2, 5)])
            gate = {"gate": {"wait": {"signal": "end"}, "after": []}}
            stage = Stage(nodes | gate, unreliable(dice), seed=seed)
            break
        except PlanError:
            continue  # it joined branches that exclude each other

    def wander(most):
        for _ in range(dice.randrange(most)):
            stage.crash() if dice.random() < 0.01 else stage.step()

    for turn in range(4):
        wander(40)
        finished = [path for path, task in stage.run.tasks.items() if task.tool == "read" and task.ended]
        proposed, touched = nodes, set()
        if finished and dice.random() < 0.25:
            touched = {top(path := dice.choice(finished))}
            order = stage.order(st.Retry, task=path, compensate=dice.random() < 0.7)
        else:
            proposed = change(dice, nodes, f"n{turn}")
            touched = {name for name in proposed | nodes if proposed.get(name) != nodes.get(name)}
            try:
                order = stage.replan(proposed | gate, compensate=dice.random() < 0.7)
            except PlanError:
                continue
        since = stage.run.seq
        while stage.run.pending or stage.run.recovery:
            stage.crash() if dice.random() < 0.05 else None
            assert stage.step() or not (stage.run.pending or stage.run.recovery)
        assert stage.answer(order) is not None
        if not stage.answer(order):
            nodes = proposed
            reopened = stage.all(ev.Reopened)[-1]
            assert {top(path) for path in reopened.retired} <= downstream(nodes, touched)
        else:
            assert not [event for event in stage.all(ev.Reopened) if event.seq > since]
    return stage, nodes | gate, dice


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_replanned_run_ends_as_its_last_version_would_have(seed):
    stage, nodes, dice = play_with_changes(seed)
    stage.play()
    fresh = Stage(nodes).play()
    if stage.run.state in ("failed", "blocked"):  # crashes spent a call's attempts
        assert "attempts" in stage.run.reason or "died" in stage.run.reason
        stage.order(st.Cancel, compensate_all=True)
        stage.play()
    else:
        assert in_effect(stage) == in_effect(fresh)
        assert digest({p: t.output for p, t in stage.run.tasks.items() if t.state == "succeeded"}) == digest(
            {p: t.output for p, t in fresh.run.tasks.items() if t.state == "succeeded"}
        )
        if dice.random() < 0.5:
            stage.feed(st.Signal("end", None, "someone"))
            assert stage.play().run.state == "succeeded"
        else:  # no write is forgotten
            stage.order(st.Cancel, compensate_all=True)
            assert stage.play().run.state == "cancelled"
            assert "reserve" not in {tool for tool, _ in in_effect(stage).values()}

    assert Counter(task.path for task in stage.run.applied) >= Counter(
        call.task for call in stage.ledger if call.mode == "call" and call.tool != "save"
    )
    version, succeeded = 1, set()
    for event in stage.events:
        if isinstance(event, ev.Replanned):
            assert event.base_version == version
            version = event.version
        elif isinstance(event, ev.TaskSucceeded) and "compensate" not in event.task:
            succeeded.add(event.task)
        elif isinstance(event, ev.Reopened):
            succeeded -= {path for path in succeeded if top(path) in map(top, event.retired)}
        elif isinstance(event, ev.AttemptStarted):
            assert event.task not in succeeded, "an unaffected task ran again"
        assert event.version == version
