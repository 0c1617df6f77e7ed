"""The reports over a real worker's histories in Postgres."""

import asyncio

import asyncpg
import orjson
import pytest

from interlock import Caller, Forbidden, InvalidInput, NotFound, RunFilter, Scheduler
from interlock.config import Config
from interlock.reports.audit import audit
from interlock.reports.export import read_export
from interlock.service import open_service, reports
from tests.support.shop import LOOK, REFUND, Shop, plan

RESERVE = plan("reserve", hold={"tool": "reserve", "args": {"sku": "SECRET"}})


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
async def scheduler(database_url, shop):
    async with Scheduler(shop.tools, database_url=database_url) as opened:
        yield opened


@pytest.fixture
async def service(database_url):
    """It has no tools, so it can call nothing."""
    async with open_service(Config(), database_url=database_url) as opened:
        yield opened


async def finished(scheduler, document, count=1, input=None):
    stored = await scheduler.submit(document)
    runs = await asyncio.gather(*(scheduler.start(stored, input) for _ in range(count)))
    return await asyncio.gather(*(run.wait() for run in runs))


async def test_runs_that_contend_on_two_workers_pass_the_audit_stored_and_exported(
    database_url, shop, scheduler, service
):
    async with Scheduler(shop.tools, database_url=database_url) as second:
        both = await asyncio.gather(finished(scheduler, RESERVE, 10), finished(second, RESERVE, 10))
    report = await service.reports.audit()
    assert (report["ok"], report["runs"], report["cut"], len(shop.ledger)) == (True, 20, False, 20)
    file = b"".join([piece for runs in both for run in runs async for piece in service.runs.export(run.id)])
    exported = audit(read_export(file.splitlines()))
    assert (exported["ok"], exported["events"]) == (True, report["events"])


async def test_a_stored_state_that_its_events_do_not_lead_to_fails_the_audit(
    database_url, scheduler, service
):
    [run] = await finished(scheduler, RESERVE)
    connection = await asyncpg.connect(database_url)
    await connection.execute("UPDATE interlock.runs SET state = 'failed'")
    await connection.close()
    report = await service.reports.audit(run.id)
    assert (report["ok"], report["guarantees"]["attribution"]) == (False, 1)


async def test_the_last_line_of_a_waiting_runs_story_moves_it(scheduler, service, shop):
    [run] = await finished(scheduler, REFUND)
    *_, approval, _, digest = (await service.reports.explain(run.id))["lines"][-1].split()
    await service.approvals.approve(approval, digest=digest)
    assert (await service.runs.get(run.id, wait=60)).state == "succeeded"
    assert shop.ledger == [("refund", "1042", 500)]


async def test_a_replay_gives_the_runs_view_at_any_event_and_calls_nothing(scheduler, service, shop):
    [run] = await finished(scheduler, LOOK, input={"order": "7"})
    first, last = await service.reports.replay(run.id, at=1), await service.reports.replay(run.id)
    assert (first["state"], first["tasks"]) == ("queued", {})
    view = await service.runs.get(run.id)
    assert last.pop("lines") and last == orjson.loads(orjson.dumps(view, option=orjson.OPT_UTC_Z))
    other = {**LOOK, "nodes": {"look": {"tool": "look", "args": {"order": "8"}}}}
    assert (await service.reports.replay(run.id, plan=other))["divergence"]["task"] == "look"
    assert not (await service.reports.replay(run.id, plan="look@1"))["diverged"]
    assert shop.looks == ["7"]


async def test_a_viewer_sees_no_value_and_cannot_probe_for_one_with_a_plan(scheduler, service):
    [run] = await finished(scheduler, RESERVE)
    viewer = service.acting_as(Caller("guest", frozenset({"viewer"}))).reports
    seen = [
        await viewer.explain(run.id),
        await viewer.replay(run.id),
        await viewer.audit(),
        await viewer.stats(),
    ]
    assert b"SECRET" not in orjson.dumps(seen)
    assert b"SECRET" in orjson.dumps(await service.reports.explain(run.id))
    with pytest.raises(Forbidden):
        await viewer.replay(run.id, plan=RESERVE)


async def test_stats_follow_the_filter_and_say_when_the_limit_cut_them(scheduler, service, monkeypatch):
    await finished(scheduler, RESERVE, 3)
    await finished(scheduler, REFUND)
    monkeypatch.setattr(reports, "PAGE", 2)
    whole = await service.reports.stats()
    assert (whole["runs"], whole["unfinished"], whole["cut"]) == (3, 1, False)
    monkeypatch.setattr(reports, "MAX_MEASURED", 2)
    part = await service.reports.stats(RunFilter(plan="reserve"), by="version")
    assert (part["runs"], part["cut"], part["groups"][0]["name"]) == (2, True, "reserve@1")
    assert "Only the newest 2 runs" in part["lines"][1]


async def test_bad_requests_are_refused(scheduler, service):
    [run] = await finished(scheduler, RESERVE)
    with pytest.raises(NotFound):
        await service.reports.explain("missing")
    for request in ({"at": 0}, {"at": 10**6}, {"at": 1, "plan": "reserve"}, {"plan": {"plan": "p"}}):
        with pytest.raises(InvalidInput):
            await service.reports.replay(run.id, **request)
