import asyncio

import pytest

from interlock import Caller, Conflict, Forbidden, InvalidInput, NotFound, Scheduler, Supplied
from tests.support.shop import PAY, REFUND, plan

FOUR_EYES = {
    "approvers": [{"tool": "refund", "role": "finance", "require": "approver.name != run.started_by"}],
    "guards": [{"name": "cap", "tool": "refund", "require": "args.cents <= 1000"}],
}


async def asked(scheduler, document=REFUND):
    run = await scheduler.start(await scheduler.submit(document))
    assert (await run.wait()).state == "waiting"
    [approval] = (await scheduler.approvals.list(run=run.id)).items
    return run, approval


@pytest.mark.parametrize("config", [FOUR_EYES])
async def test_only_the_right_person_approves_and_only_what_they_saw(scheduler, shop):
    run, approval = await asked(scheduler)
    lead = scheduler.acting_as(Caller("finance-lead", frozenset({"approver", "finance"})))
    for roles, lacks in (({"operator", "finance"}, "approver"), ({"approver"}, "finance")):
        with pytest.raises(Forbidden, match=f'role "{lacks}"'):
            await scheduler.acting_as(Caller("other", frozenset(roles))).approvals.approve(approval.id)
    with pytest.raises(Forbidden, match="started_by"):
        await scheduler.approvals.approve(approval.id)
    with pytest.raises(Conflict, match="digest"):
        await lead.approvals.approve(approval.id, digest="sha256:stale")
    with pytest.raises(NotFound, match=f'Did you mean "{approval.id}"'):
        await lead.approvals.approve(run.id)
    shown = await lead.approvals.show(approval.id)
    assert (shown.state, shown.refusal, shown.resources) == ("open", None, ["order/1042"])
    assert [(each.check, each.passed) for each in shown.evidence] == [("cap", True)]
    assert shop.ledger == []

    await lead.approvals.approve(approval.id, digest=approval.digest)
    assert (await run.wait()).state == "succeeded"
    assert shop.ledger == [("refund", "1042", 500)]
    assert (await run.task("pay")).decisions[0].by == "finance-lead"
    with pytest.raises(Conflict, match="already approved by finance-lead"):
        await lead.approvals.reject(approval.id)


async def test_of_decisions_that_race_exactly_one_wins(scheduler, command, shop):
    run, approval = await asked(scheduler)
    doors = (scheduler.approvals, command.approvals)
    race = [decide(approval.id) for door in doors for decide in (door.approve, door.reject)]
    [won] = [a for a in await asyncio.gather(*race, return_exceptions=True) if not isinstance(a, Conflict)]
    assert (await run.wait()).state == {"approved": "succeeded", "rejected": "failed"}[won.state]
    assert len(shop.ledger) == (won.state == "approved")


async def test_a_rejection_takes_a_label_only_if_it_is_drawn(scheduler, shop):
    run, approval = await asked(scheduler, plan(pay=PAY, later={"after": ["pay?postpone"], "value": 1}))
    with pytest.raises(InvalidInput, match='Did you mean "postpone"'):
        await scheduler.approvals.reject(approval.id, label="postpon")
    await scheduler.approvals.reject(approval.id, label="postpone", reason="next week")
    result = await run.wait()
    assert (result.tasks["later"].state, shop.ledger) == ("succeeded", [])
    assert "next week" in result.tasks["pay"].reason


@pytest.mark.parametrize("config", [{"approvers": [{"tool": "refund", "expires": "1ms"}]}])
async def test_an_expired_request_cannot_be_approved(scheduler, shop):
    run = await scheduler.start(await scheduler.submit(REFUND))
    [request] = [event["request"] async for event in run.follow() if event["type"] == "approval_requested"]
    with pytest.raises(Conflict, match="expired"):
        await scheduler.approvals.approve(request)
    assert shop.ledger == []


async def test_a_cancelled_run_withdraws_its_request(scheduler):
    run, approval = await asked(scheduler)
    await run.cancel()
    with pytest.raises(Conflict, match="withdrawn"):
        await scheduler.approvals.approve(approval.id)


async def test_an_output_that_says_approved_approves_nothing(scheduler, shop):
    await asked(scheduler, plan(say={"value": {"approved": True}}, pay={**PAY, "after": ["say"]}))
    assert shop.ledger == []


async def test_an_approval_given_while_no_worker_runs_is_kept_for_the_next(database_url, shop, command):
    async with Scheduler(shop.tools, database_url=database_url) as first:
        run, approval = await asked(first)
    await command.approvals.approve(approval.id)
    assert [wait.on for wait in (await command.runs.get(run.id)).waiting] == ["no_worker"]
    async with Scheduler(shop.tools, database_url=database_url) as second:
        assert (await second.run(run.id).wait()).state == "succeeded"
    assert len(shop.ledger) == 1


async def test_a_changed_call_is_asked_for_again_beside_its_earlier_request(scheduler, shop):
    pay = {**PAY, "args": {"order": "1042", "cents": "${{ nodes.amount }}"}}
    run, old = await asked(scheduler, plan(amount={"value": 500}, pay=pay))
    await run.retry("amount", output=Supplied(900))
    await run.wait()
    with pytest.raises(Conflict, match="withdrawn"):
        await scheduler.approvals.approve(old.id)
    [new] = (await scheduler.approvals.list()).items
    shown = await scheduler.approvals.show(new.id)
    assert (shown.earlier.args["cents"], shown.earlier.state, shown.args["cents"]) == (500, "withdrawn", 900)
    assert shop.ledger == []
