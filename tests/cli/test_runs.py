"""Looking at runs, steering them, and the reports."""

import json
from pathlib import Path

import pytest

from interlock.cli import pages
from tests.support.commands import interlock, launched
from tests.support.daemon import serving


def listed(*options: str) -> list[str]:
    return [run["id"] for run in interlock("runs", "list", *options, "--json").json["items"]]


def routed(shop, threshold: int) -> str:
    return shop.plan(
        size={"value": "${{ input.n }}", "route": f'output > {threshold} ? "big" : "small"'},
        big={"value": 1, "after": ["size?big"]},
        small={"value": 2, "after": ["size?small"]},
    )


def test_listings_page_and_a_filter_cancels_many(shop, monkeypatch):
    monkeypatch.setattr(pages, "MAX_PAGE", 2)
    interlock("plans", "submit", shop.plan(a={"value": 1}))
    runs = [interlock("runs", "start", "job", "--queue", queue).out.strip() for queue in "aabab"][::-1]
    assert listed() == runs
    cut = interlock("runs", "list", "--limit", 3, "--json")
    assert "Cut after 3 runs" in cut.err and listed(f"--cursor={cut.json['next']}") == runs[3:]

    assert "Would cancel 2 runs" in interlock("runs", "cancel", "--queue", "b", "--dry-run").out
    assert not listed("--state", "cancelled")
    interlock("runs", "cancel", "--queue", "b")
    assert listed("--state", "cancelled", "--since", "1h") == [runs[0], runs[2]]

    interlock("runs", "erase", runs[1], expect=2)
    interlock("runs", "erase", runs[0])
    assert interlock("db", "--json").json["up_to_date"]
    assert interlock("db", "prune", "--older-than", "0s").out == "Deleted 1 run.\n"
    assert listed() == [runs[1], *runs[3:]]


def test_a_blocked_run_is_paused_replanned_and_given_an_output(shop):
    nodes = {
        "stock": {"tool": "read_stock"},
        "note": {"tool": "note", "args": {"name": "${{ nodes.stock }}"}},
    }
    run = interlock("run", shop.plan(**nodes), "--json", expect=3).json["id"]
    assert interlock("runs", "retry", "--plan", "job", "--dry-run", "--json").json["runs"] == [run]
    assert "is paused" in interlock("runs", "pause", run).out
    assert f"interlock runs resume {run}" in interlock("runs", "show", run).out
    interlock("runs", "resume", run)

    nodes["note"]["args"]["name"] = "new-${{ nodes.stock }}"
    assert "version 2" in interlock("runs", "replan", run, shop.plan(**nodes), "--reason", "renamed").out
    interlock("runs", "retry", run, "stock", "--output", '"plenty"')
    interlock("run", "--resume", run)
    assert [entry.split()[1] for entry in shop.ledger] == ["new-plenty"]
    assert "succeeded" in interlock("runs", "tasks", run).out


def test_a_write_whose_output_was_refused_is_offered_an_output_and_not_another_call(shop):
    plan = shop.plan(note={"tool": "note", "args": {"name": "x"}, "contract": {"type": "integer"}})
    run = interlock("run", plan, "--json", expect=3).json["id"]
    assert f"interlock runs retry {run} note --output JSON" in interlock("runs", "show", run).out
    interlock("runs", "retry", run, "note", "--output", "1")
    interlock("run", "--resume", run)
    assert len(shop.ledger) == 1


def test_an_export_is_explained_replayed_and_audited_with_no_database(shop, monkeypatch):
    run = interlock("run", routed(shop, 5), "--input", '{"n": 7, "by": "é😀"}', "--json").json["id"]
    story = interlock("runs", "explain", run).out
    Path("run.jsonl").write_text(export := interlock("runs", "events", run).out)
    followed = interlock("runs", "events", run, "--follow").out
    assert [json.loads(line)["seq"] for line in followed.splitlines()] == [*range(1, export.count("\n") + 1)]
    monkeypatch.setenv("INTERLOCK_DATABASE_URL", f"postgresql://interlock@/none?host={shop.folder}")

    assert interlock("runs", "explain", "run.jsonl").out == story
    assert interlock("runs", "replay", "run.jsonl", "--at", 1, "--json").json["state"] == "queued"
    interlock("runs", "replay", "run.jsonl", "--plan", routed(shop, 6))
    assert "size" in interlock("runs", "replay", "run.jsonl", "--plan", routed(shop, 9), expect=1).out
    interlock("audit", "-", stdin=export.encode())

    Path("run.jsonl").write_text(export.replace('"n":7', '"n":8'))
    assert "edited" in interlock("audit", "run.jsonl", expect=1).out
    assert "edited" in interlock("runs", "explain", "run.jsonl", expect=2).err


def test_replay_tries_a_change_against_many_runs(shop):
    runs = [
        interlock("run", routed(shop, 5), f'--input={{"n": {n}}}', "--json").json["id"] for n in (1, 7, 20)
    ]
    report = interlock("runs", "replay", "--of", "job", "--plan", routed(shop, 9), "--json", expect=1).json
    assert {each["run"]: each["diverged"] for each in report["items"]} == dict(
        zip(runs, [False, True, False], strict=True)
    )
    assert interlock("audit", "--json").json["runs"] == 3
    assert "job" in interlock("stats", "--by", "version").out


def test_commands_work_through_a_daemon_under_their_tokens_roles(shop, database_url, monkeypatch):
    token = interlock("tokens", "create", "ci", "--role", "submitter").out.strip()
    plan = shop.plan(pay={"tool": "refund", "args": {"order": "7", "cents": 900}})
    with serving(shop.folder, database_url, name="w1") as daemon:
        monkeypatch.delenv("INTERLOCK_DATABASE_URL")
        monkeypatch.setenv("INTERLOCK_URL", daemon.url)
        monkeypatch.setenv("INTERLOCK_TOKEN", token)
        run = interlock("run", plan, "--json", expect=3).json
        approval = interlock("approvals", "list", "--json").json["items"][0]["id"]
        assert run["started_by"] == "ci"
        assert (
            interlock("approvals", "approve", approval, "--json", expect=2).json["error"]["type"]
            == "forbidden"
        )

        monkeypatch.setenv("INTERLOCK_TOKEN", daemon.token)
        interlock("approvals", "approve", approval)
        assert "succeeded" in interlock("runs", "show", run["id"], "--wait").out
        assert shop.ledger == ["refund 7 900"]
        interlock("audit", "-", stdin=interlock("runs", "events", run["id"]).out.encode())

        assert "w1" in interlock("tools", "list").out and "1 active" in interlock("doctor").out
        interlock("queues", "pause", "default")
        assert "paused" in interlock("queues", "list").out
        interlock("queues", "resume", "default")
        assert interlock("workers", "drain", "w1", "--wait").out == "w1 is drained.\n"
        assert 'Did you mean "w1"?' in interlock("workers", "resume", "w11", expect=2).err
        interlock("tokens", "revoke", "ci")
        assert interlock("tokens", "list").out == "No tokens.\n"
        assert daemon.terminate() == 0
        interlock("workers", "list", expect=4)


@pytest.mark.slow
def test_a_drain_shows_what_is_left_until_the_last_call_ends(shop, database_url):
    interlock("plans", "submit", shop.plan(a={"tool": "note", "args": {"name": "a", "held": True}}))
    with serving(shop.folder, database_url, name="w1") as daemon:
        interlock("runs", "start", "job")
        daemon.until(lambda: shop.ledger)
        with launched("workers", "drain", "w1", "--wait") as command:
            command.until_it_says("w1: 1 run and 1 call left")
            shop.touch("go")
            assert command.finish().out == "w1 is drained.\n"
