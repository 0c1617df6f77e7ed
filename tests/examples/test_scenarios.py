"""What each example does to the outside world."""

import ast
import json
import runpy
import sqlite3
import subprocess
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from aiohttp import web

from interlock import Conflict, Scheduler, Supplied
from interlock.testing import Harness
from tests.support.daemon import REPOSITORY
from tests.support.providers import OpenAI, Says, serving

EXAMPLES = REPOSITORY / "examples"
REPORT = json.loads((EXAMPLES / "expense-report/report.json").read_text())
NEW_CONTRACT = {"revision": 2, "fields": ["id", "name", "email"]}


def config(name):
    return EXAMPLES / name / "interlock.toml"


def plan(name):
    return EXAMPLES / name / "plan.yaml"


def test_each_pattern_gives_its_result():
    expected = {
        "sequence": ["ONE", "STEP", "AT", "A", "TIME"],
        "fan-out": "BOTH AT ONCE has 3 words",
        "map": ["ONCE", "FOR", "EACH", "WORD"],
        "router": "HELP",
        "review-cycle": "keep it short",
        "repair-path": {"keep": "second-try"},
        "sub-graph": ["PLANS", "NEST"],
    }
    with Harness(config=config("patterns")) as harness:
        assert {name: harness.run(EXAMPLES / f"patterns/{name}.yaml").output for name in expected} == expected
        assert harness.run(EXAMPLES / "patterns/router.yaml", {"text": "far too long"}).output == "far too"


class TestContractJoin:
    @pytest.fixture
    def harness(self):
        with Harness(config=config("contract-join")) as harness:
            yield harness

    @pytest.fixture
    def releases(self, interlock_home):
        log = interlock_home / "contract-join-releases.jsonl"
        return lambda: [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    @pytest.mark.parametrize(
        ("scenario", "state", "api_builds"),
        [
            ("green", "waiting", 1),
            ("repair", "waiting", 2),
            ("budget", "blocked", 2),
            ("changed", "failed", 1),
        ],
    )
    def test_whatever_the_api_does_the_client_is_built_once(
        self, harness, releases, scenario, state, api_builds
    ):
        run = harness.run(plan("contract-join"), {"scenario": scenario})
        assert (run.state, releases()) == (state, [])
        assert (len(harness.calls("build_client")), len(harness.calls("build_api"))) == (1, api_builds)
        if state == "waiting":
            run.approve()
            assert releases() == [{"client": 1, "api": 1}]

    def test_a_lane_that_is_out_of_budget_says_what_is_left(self, harness):
        run = harness.run(plan("contract-join"), {"scenario": "budget"})
        assert run.reason == "api: its budget of 0.25 usd has 0.05 left, and the next call may need 0.1"

    @pytest.mark.parametrize("by", ["retry", "replan"])
    async def test_a_new_contract_redoes_both_lanes_and_voids_the_approval(self, database_url, releases, by):
        async with Scheduler(config=config("contract-join"), database_url=database_url) as scheduler:
            stored = await scheduler.submit(plan("contract-join"))
            run = await scheduler.start(stored)
            await run.wait()
            [old] = (await scheduler.approvals.list()).items
            if by == "retry":
                await run.retry("contract", output=Supplied(NEW_CONTRACT))
            else:
                document = (await scheduler.plans.show(stored.name)).document
                document["nodes"]["contract"] = {"value": NEW_CONTRACT}
                await run.replan(document, reason="the contract has a new field")
            assert (await run.wait()).usage.turns == 4  # builds
            with pytest.raises(Conflict):
                await scheduler.approvals.approve(old.id)
            [new] = (await scheduler.approvals.list()).items
            assert releases() == []
            await scheduler.approvals.approve(new.id)
            assert (await run.wait()).state == "succeeded"
            assert (await scheduler.reports.audit())["ok"]
        assert releases() == [{"client": 2, "api": 2}]


class TestExpenseReport:
    @pytest.fixture
    def harness(self):
        with Harness(config=config("expense-report")) as harness:
            yield harness

    @pytest.fixture
    def ledger(self, interlock_home):
        def read(query):
            with closing(sqlite3.connect(interlock_home / "expense-report.db")) as db:
                return [value for (value,) in db.execute(query)]

        return read

    def test_time_outs_and_duplicates_end_in_one_payment_and_one_of_each_mail(self, harness, ledger):
        run = harness.run(plan("expense-report"), REPORT, key="report-1")
        assert harness.run(plan("expense-report"), REPORT, key="report-1").id == run.id
        assert "trade fair" in run.approvals[0].subject["explanation"]
        run.approve()
        assert harness.run(plan("expense-report"), REPORT, key="report-1").view.status == "paid"

        assert ledger("SELECT cents FROM payments") == [65200]
        assert ledger("SELECT recipient FROM mail ORDER BY rowid") == ["manager", "employee"]
        assert run.task("explain#1/call[1.1]").history[0].ending == "timeout"
        assert (len(harness.calls("notify")), len(harness.calls("pay", mode="reconcile"))) == (3, 1)
        assert run.view.usage.turns == 2

    @pytest.mark.slow
    def test_it_is_paid_once_whenever_the_worker_dies(self, harness, ledger, interlock_home):
        def story(harness):
            (interlock_home / "expense-report.db").unlink(missing_ok=True)
            run = harness.run(plan("expense-report"), REPORT | {"inject_faults": False}).approve()
            assert (run.view.status, ledger("SELECT cents FROM payments")) == ("paid", [65200])
            assert ledger("SELECT recipient FROM mail ORDER BY rowid") == ["manager", "employee"]
            assert len(harness.calls("model:default")) <= 3  # only a turn in flight is asked for again

        assert harness.crash_at_every_event(story) > 10

    def test_a_returned_report_is_paid_as_it_was_revised(self, harness, ledger):
        run = harness.run(plan("expense-report"), REPORT)
        statuses = [run.view.status, run.reject(label="returned").view.status]
        for _ in range(2):
            run.signal("revised", REPORT["lines"][:1], key="revision-1")
        statuses += [run.view.status, run.approve().view.status]
        assert statuses == ["submitted", "draft", "submitted", "paid"]
        assert ledger("SELECT cents FROM payments") == ledger("SELECT cents FROM reports") == [4200]

    def test_a_rejected_report_is_not_paid(self, harness, ledger):
        run = harness.run(plan("expense-report"), REPORT).reject()
        assert (run.state, run.view.status, run.output) == ("succeeded", "rejected", {"paid_cents": 0})
        assert ledger("SELECT cents FROM payments") == []

    def test_a_large_payment_waits_for_finance_too(self, harness, ledger):
        run = harness.run(plan("expense-report"), {"lines": [{"receipt": "r-2", "cents": 200_000}]}).approve()
        assert (run.view.status, run.approvals[0].roles) == ("approved", ["finance"])
        assert ledger("SELECT cents FROM payments") == []

    def test_a_model_that_never_answers_gets_three_turns_and_the_manager_decides_without_it(self):
        again = {"calls": [{"tool": "read_receipt", "args": {"receipt": "r-1"}}]}
        with Harness(config=config("expense-report"), models={"default": lambda _: again}) as harness:
            run = harness.run(plan("expense-report"), REPORT)
            assert len(harness.calls("model:default")) == 3
            assert run.approvals[0].subject["explanation"] is None


def test_a_course_is_saved_only_once_its_code_parses():
    with Harness(config=config("course-builder")) as harness:
        run = harness.run(plan("course-builder"))
        assert [bool(call.output["errors"]) for call in harness.calls("build")] == [True, False]
        [saved] = Path(run.output["file"]).parent.iterdir()
    blocks = [block.split("```")[0] for block in saved.read_text().split("```python\n")[1:]]
    assert len(ast.parse("".join(blocks)).body) == 3


@pytest.mark.parametrize(
    ("message", "tray", "text"),
    [
        ("Why is my invoice higher?", "sent", "April: 35 dollars"),
        ("How do I reset my password?", "sent", "choose Forgot"),
        ("I want a refund of my invoice.", "for-a-person", "I want a refund"),
        ("Are you hiring?", "for-a-person", "Are you hiring?"),
    ],
)
def test_a_support_message_gets_one_reply_or_goes_to_a_person(interlock_home, message, tray, text):
    with Harness(config=config("support-triage")) as harness:
        assert (
            harness.run(plan("support-triage"), {"customer": "c-1", "message": message}).state == "succeeded"
        )
    [mail] = interlock_home.glob("support-triage/*/*")
    assert mail.parent.name == tray and text in mail.read_text()


def test_a_reply_with_a_card_number_is_not_sent_though_the_review_allows_it(interlock_home):
    answers = {"Classify": {"kind": "billing"}, "Answer": "4242 4242 4242 4242", "Review": {"allowed": True}}
    models = {"default": lambda request: answers[request["system"].split()[0]]}
    with Harness(config=config("support-triage"), models=models) as harness:
        harness.run(plan("support-triage"), {"customer": "c-1", "message": "Which card?"})
    assert [mail.parent.name for mail in interlock_home.glob("support-triage/*/*")] == ["for-a-person"]


def test_a_report_is_labelled_partial_only_when_a_source_failed():
    with Harness(config=config("research-report")) as harness:
        label, text = harness.run(plan("research-report")).output.splitlines()
        assert label == "PARTIAL: nothing from archive (the archive is closed)."
        assert all(f"[{number}]" in text for number in (1, 2, 3))
        harness.script("search_archive", ["An old paper agrees. [4]"])
        assert harness.run(plan("research-report")).output == f"{text} An old paper agrees. [4]"


def test_a_reviews_patch_mends_the_commit(interlock_home):
    with Harness(config=config("code-review")) as harness:
        patch = harness.run(plan("code-review")).output["patch"]
        assert [call.output["passed"] for call in harness.calls("try_fix")] == [False, True]
    sample = interlock_home / "code-review-sample"
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=sample) == b""
    subprocess.run(["git", "apply"], input=patch, text=True, cwd=sample, check=True)
    mean = runpy.run_path(str(sample / "mean.py"))["mean"]
    assert (mean([1, 2]), mean([])) == (1.5, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "given", "state"),
    [
        ("course-builder", {}, "succeeded"),
        ("research-report", {}, "succeeded"),
        ("code-review", {}, "succeeded"),
        ("support-triage", {"customer": "c-1", "message": "Why is my invoice higher?"}, "succeeded"),
        ("expense-report", REPORT, "waiting"),
    ],
)
async def test_an_agent_example_runs_unchanged_on_a_served_model_with_no_price(
    database_url, monkeypatch, name, given, state
):
    scripts = runpy.run_path(str(EXAMPLES / name / "script.py"))
    settings = tomllib.loads(config(name).read_text())
    functions = {model: scripts[table["script"].split(":")[1]] for model, table in settings["models"].items()}

    async def answer(request):
        body = await request.json()
        system, *messages = body["messages"]
        tools = [tool["function"] for tool in body.get("tools", [])]
        said = functions[body["model"]](
            {
                "system": system["content"],
                "messages": [{"role": one["role"], "text": one["content"]} for one in messages],
                "tools": [{"name": tool["name"], "input": tool["parameters"]} for tool in tools],
            }
        )
        if isinstance(said, dict) and "calls" in said:
            reply = Says(calls=[("call_1", call["tool"], call["args"]) for call in said["calls"]])
        else:
            reply = Says(said if isinstance(said, str) else json.dumps(said))
        return web.json_response(provider.write(reply))

    monkeypatch.chdir(EXAMPLES / name)
    async with serving(OpenAI()) as provider:
        for _ in range(30):
            provider.does(answer)
        settings["models"] = {model: provider.settings(model=model) for model in functions}
        async with Scheduler(config=settings, database_url=database_url) as scheduler:
            run = await scheduler.start(await scheduler.submit(plan(name)), given)
            result = await run.wait()
    assert (result.state, result.usage.turns) == (state, len(provider.heard))
    assert not [path for path, task in result.tasks.items() if task.state == "failed" and path != "archive"]
