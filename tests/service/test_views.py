import asyncio

import pytest

from interlock import Caller, Conflict, Forbidden, InvalidInput, NotFound, RunFilter, Scheduler
from interlock.reports.export import read_export
from tests.support.shop import HOLD, LOOK, PAY, plan

FAN = plan(
    each={"map": {"over": "${{ input.all }}", "do": {"tool": "look", "args": {"order": "${{ item }}"}}}}
)


async def test_another_process_sees_what_the_worker_saw(scheduler, command):
    run = await scheduler.start(await scheduler.submit(FAN), {"all": list("abcde")})
    here, there = await asyncio.gather(run.wait(), command.runs.get(run.id, wait=60))
    assert here == there and here.state == "succeeded" and list(here.tasks)[:2] == ["each", "each[0]"]

    paths, cursor = [], None
    while cursor or not paths:
        page = await command.runs.tasks(run.id, cursor=cursor, limit=2)
        paths, cursor = paths + [task.path for task in page.items], page.next
    assert paths == list(here.tasks)
    task = await command.runs.task(run.id, "each[1]")
    assert (task.args, task.output["order"], task.history[0].ending) == ({"order": "b"}, "b", "returned")
    assert (await command.runs.graph(run.id)).outline["nodes"][0]["kind"] == "map"


async def test_hundreds_can_wait_at_once(scheduler):
    stored = await scheduler.submit(LOOK)

    async def one(order: int) -> str:
        return (await (await scheduler.start(stored, {"order": str(order)})).wait()).output["look"]["order"]

    assert await asyncio.gather(*map(one, range(200))) == list(map(str, range(200)))


async def test_a_wait_that_times_out_gives_the_run_as_it_stands(scheduler, shop):
    run = await scheduler.start(await scheduler.submit(plan(a={"tool": "queue_at_door"})))
    assert (await run.wait("20ms")).state in ("queued", "running")
    shop.door.set()
    assert (await run.wait()).state == "succeeded"


async def test_events_come_the_same_in_pages_in_a_stream_and_in_an_export(scheduler, command):
    run = await scheduler.start(await scheduler.submit(HOLD))
    followed = []
    async for event in command.runs.follow(run.id):
        followed.append(event)
        if event["type"] == "task_waiting":
            await run.signal("go", "x" * 40_000)
    first = await command.runs.events(run.id, limit=3)
    rest = await command.runs.events(run.id, after=int(first.next))
    assert first.items + rest.items == followed and rest.next is None and followed[-1]["type"] == "run_ended"
    [history] = read_export(b"".join([piece async for piece in command.runs.export(run.id)]).splitlines())
    assert not history.faults and [event.seq for event in history.events] == [e["seq"] for e in followed]


async def test_a_run_that_no_worker_can_take_says_so(database_url, shop, command):
    async with Scheduler(shop.tools, database_url=database_url) as first:
        await first.submit(LOOK)
    run = await command.runs.start("look", input={"order": "1"})
    assert 'no worker serves the queue "default"' in (await command.runs.get(run.id)).waiting[0].reason
    async with Scheduler(database_url=database_url):
        [wait] = (await command.runs.list()).items[0].waiting
        assert wait.on == "no_worker" and "has look" in wait.reason
    async with Scheduler(shop.tools, database_url=database_url):
        assert (await command.runs.get(run.id, wait=60)).state == "succeeded"


async def test_a_viewer_sees_states_and_never_a_value(scheduler):
    pay = {**PAY, "args": {"order": "${{ nodes.look.order }}", "cents": 1}}
    run = await scheduler.start(await scheduler.submit(plan(**LOOK["nodes"], pay=pay)), {"order": "s3cret"})
    await run.wait()
    await run.pause("s3cret")

    async def all_that(door) -> str:
        [approval] = (await door.approvals.list()).items
        runs = door.runs
        looks = (
            runs.get(run.id),
            runs.list(),
            runs.tasks(run.id),
            runs.task(run.id, "look"),
            runs.events(run.id),
        )
        return repr([approval, await door.approvals.show(approval.id), *await asyncio.gather(*looks)])

    viewer = scheduler.acting_as(Caller("auditor", frozenset({"viewer"})))
    assert "s3cret" in await all_that(scheduler) and "s3cret" not in await all_that(viewer)
    with pytest.raises(Forbidden):
        await anext(viewer.runs.export(run.id))


async def test_a_label_that_the_plan_does_not_name_is_a_value(scheduler):
    nodes = {"a": {"value": "${{ input.said }}", "route": "output"}, "b": {"value": 1, "after": ["a?else"]}}
    run = await scheduler.start(await scheduler.submit(plan(**nodes)), {"said": "s3cret"})
    assert (await run.wait()).tasks["a"].label == "s3cret"

    viewer = scheduler.acting_as(Caller("auditor", frozenset({"viewer"})))
    looks = (viewer.runs.get(run.id), viewer.runs.events(run.id), viewer.reports.explain(run.id))
    assert "s3cret" not in repr(await asyncio.gather(*looks))


async def test_runs_are_filtered_searched_and_pruned_only_once_ended(scheduler):
    done = await scheduler.start(await scheduler.submit(LOOK), {"order": "1"}, key="ticket-1")
    held = await scheduler.start(await scheduler.submit(HOLD), queue="slow")
    await done.wait(), await held.wait()

    async def ids(**where) -> list[str]:
        return [run.id for run in (await scheduler.runs.list(RunFilter(**where))).items]

    assert await ids() == [held.id, done.id]
    assert await ids(states=("waiting",)) == await ids(queue="slow") == await ids(plan="hold@1") == [held.id]
    assert await ids(search="ticket") == [done.id]
    with pytest.raises(InvalidInput, match='Did you mean "waiting"'):
        await ids(states=("wating",))
    with pytest.raises(InvalidInput):
        await scheduler.runs.list(cursor="rubbish")
    with pytest.raises(NotFound, match=f'Did you mean "{done.id}"'):
        await scheduler.runs.get(done.id[:-1])
    with pytest.raises(NotFound, match='Did you mean "look"'):
        await done.task("lok")
    with pytest.raises(NotFound):
        await scheduler.runs.get("a\0b", wait=1)
    with pytest.raises(Conflict, match="waiting"):
        await scheduler.runs.erase(held.id)
    assert (await scheduler.runs.prune(older_than=0)).runs == 1
    assert await ids() == [held.id]
