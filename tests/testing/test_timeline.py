import asyncio

import anyio
import pytest

from interlock.testing.timeline import Livelock, Timeline


@pytest.fixture
def timeline():
    yield (timeline := Timeline(max_turns=1000))
    timeline.close()


async def tick(log, timeline):
    try:
        while True:
            await asyncio.sleep(1)
            log.append(round(timeline.now))
    finally:
        log.append("unwound")


def test_task_groups_and_deadlines_keep_virtual_time(timeline):
    async def program():
        with anyio.move_on_after(86400) as scope:
            async with anyio.create_task_group() as group:
                group.start_soon(anyio.sleep, 10**6)
                group.start_soon(anyio.sleep_forever)
        return scope.cancelled_caught

    task = timeline.new_loop().create_task(program())
    assert timeline.run(done=task.done)
    assert (task.result(), round(timeline.now)) == (True, 86400)


def test_a_frozen_loop_runs_nothing_until_it_thaws_while_the_others_go_on(timeline):
    frozen, logs = timeline.new_loop(), ([], [])
    frozen.create_task(tick(logs[0], timeline))
    timeline.new_loop().create_task(tick(logs[1], timeline))
    timeline.run(1.5)
    frozen.halt()
    timeline.run(4.2)
    frozen.resume()
    timeline.run(5.5)
    assert logs == ([1, 4, 5], [1, 2, 3, 4, 5])


def test_a_crashed_loop_does_not_even_unwind_until_the_timeline_closes(timeline):
    loop, log = timeline.new_loop(), []
    loop.create_task(tick(log, timeline))
    timeline.run(1.5)
    loop.halt()
    timeline.run(100)
    assert log == [1]
    timeline.close()
    assert log[-1] == "unwound"


def test_a_loop_whose_clock_runs_fast_wakes_early(timeline):
    task = timeline.new_loop(offset=5, rate=2).create_task(asyncio.sleep(10))
    timeline.run(done=task.done)
    assert timeline.now == pytest.approx(5)


def test_code_that_never_waits_is_reported(timeline):
    async def spin():
        while True:
            await asyncio.sleep(0)

    timeline.new_loop().create_task(spin())
    with pytest.raises(Livelock):
        timeline.run(1)
