"""`interlock run`. Where it stops, the tests paste the commands that it printed."""

import os
import shlex
import signal
from pathlib import Path

import pytest

from interlock.cli.progress import MAX_LINES
from tests.support.commands import Result, interlock, launched
from tests.support.daemon import serving

BIG_REFUND = {"tool": "refund", "args": {"order": "7", "cents": 900}}
HELD = {"tool": "note", "args": {"name": "a", "held": True}}
THEN = {"tool": "note", "args": {"name": "b"}, "after": ["a"]}


def paste(result: Result, part: str, *, value: str = "null", expect: int = 0) -> Result:
    lines = [line.strip() for line in (result.out + result.err).splitlines()]
    line = next(line for line in lines if line.startswith("interlock ") and part in line)
    return interlock(*(value if word == "JSON" else word for word in shlex.split(line)[1:]), expect=expect)


def test_it_prints_the_run_with_its_usage_and_takes_no_other(shop):
    interlock("plans", "submit", shop.plan("other", a={"tool": "note", "args": {"name": "other"}}))
    other = interlock("runs", "start", "other").out.strip()

    plan = shop.plan(top={"output": "${{ input.word }}"}, a={"tool": "think"})
    result = interlock("run", plan, "--input", "@-", stdin='{"word": "héllo"}'.encode("utf-16"))

    assert "job@1 succeeded" in result.out and '"héllo"' in result.out
    assert "2 turns, 30 tokens, $0.125" in result.out
    assert "done      a" in result.err
    assert interlock("runs", "show", other, "--json").json["state"] == "queued" and not shop.ledger


def test_bad_input_stores_nothing(shop):
    plan = shop.plan(top={"input": {"type": "object", "required": ["order"]}}, a={"value": 1})
    assert "order" in interlock("run", plan, expect=2).err
    assert interlock("plans", "list", "--json").json["items"] == []


def test_a_failed_run_says_what_was_applied_compensated_and_left(shop):
    plan = shop.plan(
        noted={"tool": "note", "args": {"name": "n"}},
        held={"tool": "reserve", "args": {"sku": "s"}, "after": ["noted"]},
        no={"tool": "refuse", "args": {"why": "sold out"}, "after": ["held"]},
    )
    lines = [line.split() for line in interlock("run", plan, expect=1).out.splitlines()]
    assert ["applied", "noted,", "held"] in lines
    assert ["compensated", "held"] in lines and ["left", "noted"] in lines
    assert shop.ledger[1:] == ["reserve s", "release s"]


def test_it_stops_for_an_approval_and_the_same_key_goes_on(shop):
    command = ("run", shop.plan(pay=BIG_REFUND), "--key", "k")
    stopped = interlock(*command, expect=3)
    assert '"cents": 900' in paste(stopped, "approvals show").out
    assert "pay" in interlock("approvals", "list").out and not shop.ledger

    assert "No worker is running" in paste(stopped, "approvals approve").err
    assert "approved" in paste(stopped, "approvals reject", expect=2).err
    interlock(*command)
    assert "has ended already" in interlock(*command).err
    assert "input differs" in interlock(*command, "--input", '{"a": 1}', expect=2).err
    assert shop.ledger == ["refund 7 900"]


def test_a_run_behind_an_unknown_outcome_stops_too_and_names_it(shop):
    lost = shop.plan("lost", pay={"tool": "refund", "args": {"order": "7", "cents": 1, "lose_reply": True}})
    first = interlock("run", lost, expect=3)
    second = interlock("run", shop.plan(pay={"tool": "refund", "args": {"order": "7", "cents": 2}}), expect=3)
    assert "queued behind pay" in second.out and shop.ledger == ["refund 7 1"]
    assert "frozen" in interlock("locks").out and "a person" in interlock("outcomes", "list").out

    paste(second, "--applied", value="1")
    paste(first, "--resume")
    paste(second, "--resume")
    assert shop.ledger == ["refund 7 1", "refund 7 2"]


def test_it_stops_for_a_blocked_task_a_signal_and_an_emergency_stop(shop):
    plan = shop.plan(
        stock={"tool": "read_stock"},
        go={"wait": {"signal": "go"}, "after": ["stock"]},
        pay={"tool": "refund", "args": {"order": "7", "cents": "${{ nodes.go }}"}},
    )
    interlock("effects", "pause", "destructive")
    stopped = interlock("run", plan, expect=3)
    shop.touch("stock")
    paste(stopped, "runs retry")
    paste(paste(stopped, "--resume", expect=3), "runs signal", value="5")
    paste(paste(stopped, "--resume", expect=3), "effects resume")
    assert not shop.ledger
    paste(stopped, "--resume")
    assert shop.ledger == ["refund 7 5"]


def test_it_waits_out_a_short_timer_and_leaves_a_long_one(shop):
    plan = shop.plan(short={"wait": {"for": "600ms"}}, long={"wait": {"for": "2h"}, "after": ["short"]})
    run = interlock("run", plan, "--json", expect=3).json
    assert run["tasks"]["short"]["state"] == "succeeded"
    assert [(wait["task"], wait["on"]) for wait in run["waiting"]] == [("long", "timer")]
    events = interlock("runs", "events", run["id"], "--json").json["items"]
    assert sum(event["type"] == "run_claimed" for event in events) == 1


def test_a_large_run_prints_little(shop):
    each = {"tool": "echo", "args": {"text": "x"}}
    result = interlock("run", shop.plan(all={"map": {"over": list(range(900)), "do": each}}))
    assert len(result.err.splitlines()) < MAX_LINES + 30 and "900 more tasks" in result.out


def test_at_a_terminal_it_shows_each_call_and_asks(shop):
    second = {"tool": "refund", "args": {"order": "8", "cents": 800}, "after": ["a"]}
    with launched("run", shop.plan(a=BIG_REFUND, b=second), "--json", terminal=True) as command:
        command.until_it_says("Approve?")
        assert '"cents": 900' in command.err and "order/7" in command.err and not shop.ledger
        command.type("perhaps\n")
        command.until_it_says("Approve?", 2)
        command.type("y\n")
        command.until_it_says("Approve?", 3)
        command.type("n too much\n")
        assert "too much" in command.finish(1).json["reason"]
    assert shop.ledger == ["refund 7 900"]


@pytest.mark.slow
@pytest.mark.parametrize("answer", ["\x04", signal.SIGINT])
def test_a_question_that_is_not_answered_approves_nothing(shop, answer):
    with launched("run", shop.plan(a=BIG_REFUND), terminal=True) as command:
        command.until_it_says("Approve?")
        command.type(answer) if isinstance(answer, str) else command.signal(answer)
        assert "interlock approvals approve" in command.finish(3).out
    assert not shop.ledger


@pytest.mark.slow
def test_a_question_is_dropped_when_someone_else_answers(shop):
    with launched("run", shop.plan(a=BIG_REFUND), terminal=True) as command:
        command.until_it_says("Approve?")
        interlock("approvals", "approve", interlock("approvals", "list", "--json").json["items"][0]["id"])
        command.finish()
    assert shop.ledger == ["refund 7 900"]


@pytest.mark.slow
def test_sigterm_lets_the_call_finish_and_says_how_to_go_on(shop):
    with launched("run", shop.plan(a=HELD, b=THEN)) as command:
        command.until(lambda: shop.ledger)
        command.signal(signal.SIGTERM)
        command.until_it_says("Stopping")
        shop.touch("go")
        stopped = command.finish(3)
    paste(stopped, "--resume")
    assert shop.ledger == [f"note a by {command.process.pid}", f"note b by {os.getpid()}"]


@pytest.mark.slow
def test_a_second_ctrl_c_stops_at_once(shop):
    with launched("run", shop.plan(a=HELD), "--json") as command:
        command.until(lambda: shop.ledger)
        command.signal(signal.SIGINT)
        command.until_it_says("Stopping")
        command.signal(signal.SIGINT)
        result = command.finish(130)
    assert result.json["error"]["type"] == "interrupted" and "Traceback" not in result.err


@pytest.mark.slow
def test_a_run_behind_a_killed_runs_lock_says_which_run_to_go_on_with(shop):
    with launched("run", shop.plan(a=HELD)) as command:
        command.until(lambda: shop.ledger)
    killed = interlock("runs", "list", "--json").json["items"][0]["id"]
    assert f"interlock run --resume {killed}" in interlock("run", "job.json", expect=3).out
    assert len(shop.ledger) == 1


@pytest.mark.slow
def test_a_process_that_lacks_the_runs_tools_says_so(shop):
    command = ("run", shop.plan(a={"wait": {"signal": "go"}}, b=THEN), "--key", "k")
    paste(interlock(*command, expect=3), "runs signal")
    with launched(*command, env={"NOTE_VERSION": "2"}) as newer:
        assert "This process lacks note@1" in newer.finish(3).err
    assert not shop.ledger


@pytest.mark.slow
def test_beside_a_daemon_it_keeps_its_own_run_and_follows_the_daemons(shop, database_url):
    with serving(shop.folder, database_url, name="elsewhere") as daemon:
        for _ in range(5):
            interlock("run", shop.plan("mine", a={"tool": "note", "args": {"name": "mine"}}))
        assert shop.ledger == [f"note mine by {os.getpid()}"] * 5

        Path("ledger").unlink()
        interlock("plans", "submit", shop.plan(a=HELD, b=THEN))
        interlock("runs", "start", "job", "--key", "k")
        daemon.until(lambda: shop.ledger)
        with launched("run", "job.json", "--key", "k") as command:
            command.until_it_says("The worker elsewhere has this run")
            shop.touch("go")
            assert "done      b" in command.finish().err
    assert shop.ledger == [f"note {name} by {daemon.process.pid}" for name in "ab"]
