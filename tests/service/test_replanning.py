import asyncio

import pytest

from interlock import Conflict, InvalidInput, PlanError, Scheduler, Supplied, tool
from tests.support.shop import plan


def booking(sku: str = "a", note: str = "old") -> dict:
    return plan(
        top={"output": "${{ nodes.note }}"},
        keep={"tool": "reserve", "args": {"sku": sku}},
        note={"value": note},
        held={"after": ["keep", "note"], "wait": {"signal": "go"}},
    )


@pytest.fixture
async def run(scheduler):
    started = await scheduler.start(await scheduler.submit(booking()))
    await started.wait()
    return started


async def test_a_replan_redoes_what_changed_and_keeps_the_write(scheduler, command, shop, run):
    forecast = await run.replan(booking(note="new"), reason="wording", dry_run=True)
    assert ("keep" in forecast.kept, "note" in forecast.redone, forecast.version) == (True, True, None)
    assert len((await scheduler.plans.list()).items) == (await run.get()).version == 1

    done = await command.runs.replan(run.id, booking(note="new"), reason="wording")
    assert (done.version, done.kept, done.redone, done.pending) == (2, forecast.kept, forecast.redone, False)
    stored = await scheduler.plans.show("shop@2")
    assert (stored.parent, stored.reason, stored.author) == ("shop@1", "wording", command.caller.name)
    await run.signal("go")
    result = await run.wait()
    assert (result.output, result.version, shop.ledger) == ("new", 2, [("reserve", "a")])


async def test_a_bad_proposal_is_refused_and_nothing_is_stored(scheduler, run):
    before = await run.get()
    for proposal, given, error, said in (
        (plan(a={"tool": "resrve"}), {}, PlanError, "reserve"),
        ({**booking(), "plan": "other"}, {}, InvalidInput, "name"),
        (booking(note="new"), {"reason": " "}, InvalidInput, "reason"),
        (booking(note="new"), {"base_version": 7}, Conflict, "version 1"),
        (booking(sku="b"), {}, Conflict, "applied reversible write"),
    ):
        with pytest.raises(error, match=said):
            await run.replan(proposal, **{"reason": "why", **given})
    assert await run.get() == before and len((await scheduler.plans.list()).items) == 1


async def test_a_stored_version_can_be_proposed_with_its_orphan_compensated(scheduler, shop, run):
    await scheduler.submit(booking(sku="b"))
    assert (await run.replan("shop@2", reason="other stock", compensate=True)).compensated == ["keep"]
    assert (await run.wait()).state == "waiting"
    assert shop.ledger == [("reserve", "a"), ("release", "a"), ("reserve", "b")]


async def test_of_two_proposals_on_one_version_one_wins(run):
    both = [run.replan(booking(note=note), reason="race", base_version=1) for note in "xy"]
    [won] = [a for a in await asyncio.gather(*both, return_exceptions=True) if not isinstance(a, Conflict)]
    assert (await run.get()).version == won.version


async def test_a_finished_task_can_be_given_another_output(run):
    await run.retry("note", output=Supplied("corrected"))
    await run.signal("go")
    assert (await run.wait()).output == "corrected"


async def test_a_replan_waits_for_a_write_in_flight(database_url):
    began, may_end = asyncio.Event(), asyncio.Event()

    @tool(effect="idempotent")
    async def save() -> None:
        began.set()
        await may_end.wait()

    old, new = (plan(save={"tool": "save"}, then={"after": ["save"], "value": n}) for n in (1, 2))
    async with Scheduler([save], database_url=database_url) as scheduler:
        run = await scheduler.start(await scheduler.submit(old))
        await began.wait()
        forecast = await run.replan(new, reason="why", dry_run=True)
        replanning = asyncio.create_task(run.replan(new, reason="why"))
        async for event in run.follow():
            if event["type"] == "order_held":
                may_end.set()
        assert forecast.pending and "save" in (await replanning).kept
        assert (await run.get()).output == {"then": 2}
