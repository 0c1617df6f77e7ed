"""What a tool charges is counted however its call ends, and recovery is never held to a cost."""

import asyncio
import contextlib

import pytest

from interlock import Context, Failed, tool
from interlock.testing import Harness


@pytest.mark.parametrize("stops", [True, False])
def test_what_a_call_charged_before_it_timed_out_counts_against_the_budget(stops):
    spent = []

    @tool(effect="read_only", timeout="1s")
    async def think(ctx: Context) -> None:
        ctx.charge(usd=1)
        spent.append(1)
        with contextlib.suppress(*([] if stops else [asyncio.CancelledError])):
            await asyncio.sleep(2)
        await asyncio.sleep(2)

    with Harness([think]) as harness:
        run = harness.run({"plan": "p", "budget": {"usd": 2}, "nodes": {"a": {"tool": "think"}}})
        assert (sum(spent), run.view.usage.usd, run.tasks["a"].label) == (2, 2, "exhausted")


def test_a_reconciler_and_a_compensator_may_charge_though_their_tool_is_free():
    @tool(effect="reversible")
    async def book() -> int:
        return 1

    @book.reconcile
    async def find(ctx: Context) -> int:
        ctx.charge(usd=0.1)
        return 1

    @book.compensate
    async def unbook(ctx: Context) -> None:
        ctx.charge(usd=0.2)

    @tool(effect="read_only")
    async def confirm() -> None:
        raise Failed("no")

    with Harness([book, confirm]) as harness:
        harness.lose_reply(book)
        run = harness.run(
            {"plan": "p", "nodes": {"a": {"tool": "book"}, "b": {"tool": "confirm", "after": ["a"]}}}
        )
        assert (run.state, run.tasks["a"].state) == ("failed", "compensated")
