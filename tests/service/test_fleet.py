import pytest

from interlock import Caller, Conflict, Forbidden, InvalidInput, NotFound, RunFilter, Unauthenticated
from tests.support.shop import LOOK, plan
from tests.support.waiting import until


async def test_a_drained_worker_takes_nothing_until_resumed(scheduler, command, shop):
    async def drained() -> bool:
        return (await command.workers.list()).items[0].state == "drained"

    with pytest.raises(NotFound, match='Did you mean "worker-1"'):
        await command.workers.drain("worker1")
    await command.workers.drain("worker-1")
    await until(drained)
    run = await scheduler.start(await scheduler.submit(LOOK), {"order": "1"})
    assert [(queue.name, queue.queued) for queue in (await command.queues.list()).items] == [("default", 1)]
    with pytest.raises(NotFound, match='Did you mean "default"'):
        await command.queues.pause("defualt")
    await command.workers.resume("worker-1")
    assert (await run.wait()).state == "succeeded"


async def test_the_emergency_stop_holds_its_class_and_lets_reads_go_on(scheduler, shop):
    with pytest.raises(InvalidInput, match='Did you mean "reversible"'):
        await scheduler.effects.pause("reversable")
    await scheduler.effects.pause("reversible")
    assert [each.effect for each in (await scheduler.effects.list()).items if each.paused] == ["reversible"]
    document = plan(**LOOK["nodes"], keep={"tool": "reserve", "args": {"sku": "a"}})
    run = await scheduler.start(await scheduler.submit(document), {"order": "1"})
    assert (await run.wait()).waiting[0].on == "effects_paused"
    assert (shop.looks, shop.ledger) == (["1"], [])
    await scheduler.effects.resume("reversible")
    assert (await run.wait()).state == "succeeded"


async def test_a_token_names_its_caller_until_it_is_revoked(command):
    made = await command.tokens.create("finance-lead", ["approver", "finance"])
    caller = await command.authenticate(made.token)
    assert (await command.acting_as(caller).tokens.whoami()).roles == ["approver", "finance", "viewer"]
    assert await command.backend.store.find_token(made.token) is None
    with pytest.raises(Conflict):
        await command.tokens.create("finance-lead", ["viewer"])
    for name, roles in (("rule:x", ["viewer"]), ("a", []), ("a", ["opertor"]), ("a", ["*"]), ("a", "viewer")):
        with pytest.raises(InvalidInput):
            await command.tokens.create(name, roles)
    await command.tokens.revoke("finance-lead")
    with pytest.raises(Unauthenticated):
        await command.authenticate(made.token)


async def test_a_viewer_can_change_nothing(command):
    it = command.acting_as(Caller("auditor", frozenset({"viewer"})))
    runs = it.runs
    one_name = (
        *(runs.start, runs.cancel, runs.pause, runs.resume, runs.retry, runs.erase),
        *(it.approvals.approve, it.approvals.reject, it.tokens.revoke, it.workers.drain, it.workers.resume),
        *(it.queues.pause, it.queues.resume, it.effects.pause, it.effects.resume),
    )
    for change in (
        *(operation("x") for operation in one_name),
        *(it.plans.submit(LOOK), it.tokens.create("x", ["operator"]), it.tokens.list(), runs.prune()),
        *(runs.signal("x", "go"), runs.resolve("x", "t", attempt=1, applied=True)),
        *(runs.replan("x", LOOK, reason="x"), runs.cancel_many(RunFilter()), runs.retry_many(RunFilter())),
    ):
        with pytest.raises(Forbidden, match="lacks the role"):
            await change
