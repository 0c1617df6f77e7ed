"""The shop whose runs are in each release's dump. Their plans name these tools, so keep them as they are."""

import asyncio
from pathlib import Path
from typing import Any

from interlock import Blocked, Caller, Context, Scheduler, tool

LONGEST = "3650d"  # that a duration may be: after it, the open approvals in a dump have expired
MANAGER = Caller("shop-manager", frozenset({"operator", "approver"}))
CATALOGUE = "tea, café; " * 2000  # large enough to be stored apart from the history


class Shop:
    """The outside system. `ledger` has `[verb, order, idempotency key]` for each call that reached it."""

    def __init__(self, ledger: list[list[str]], *, troubled: bool) -> None:
        self.ledger = ledger
        self._troubled = troubled

    def calls(self, order: str) -> tuple[str, ...]:
        return tuple(verb for verb, of, _ in self.ledger if of == order)

    def scheduler(self, url: str, queues: list[str]) -> Scheduler:
        config = {
            "worker": {"lease": "3s", "grace": 0, "drain_timeout": 0},
            "standing_approvals": [{"name": "small", "tool": "charge", "when": "args.cents <= 1000"}],
            "approvers": [{"tool": "charge", "expires": LONGEST, "role": "approver"}],
            "models": {"default": {"provider": "scripted", "script": f"{Path(__file__)}:reply"}},
        }
        return Scheduler(
            self._tools(), database_url=url, config=config, queues=queues, name="worker-1", caller=MANAGER
        )

    def _tools(self) -> list[Any]:
        def record(verb: str, order: str, ctx: Context) -> None:
            self.ledger.append([verb, order, ctx.idempotency_key])

        @tool(effect="read_only")
        async def catalogue() -> str:
            return CATALOGUE

        @tool(effect="idempotent", resources=["parcel/{order}"], timeout="10s")
        async def ship(ctx: Context, order: str) -> str:
            record("ship", order, ctx)
            if self._troubled and order == "blocked":
                raise Blocked("the address is missing")
            if self._troubled and order == "holding":
                await asyncio.Event().wait()
            return "shipped"

        @tool(effect="reversible", resources=["stock/{order}"])
        async def reserve(ctx: Context, order: str) -> str:
            record("reserve", order, ctx)
            return "reserved"

        @reserve.compensate
        async def release(ctx: Context, order: str) -> None:
            record("release", order, ctx)

        @tool(effect="destructive", resources=["order/{order}"])
        async def charge(ctx: Context, order: str, cents: int) -> str:
            record("charge", order, ctx)
            if self._troubled and order == "unknown":
                raise ConnectionResetError("the reply was lost")
            return "charged"

        return [catalogue, ship, reserve, charge]


def reply(request: Any) -> Any:
    """The model reserves, then charges, then tells what it was told."""
    results = [message["text"] for message in request["messages"] if message["role"] == "tool"]
    steps = [("reserve", {"order": "talking"}), ("charge", {"order": "talking", "cents": 5000})]
    if len(results) < len(steps):
        name, args = steps[len(results)]
        return {"calls": [{"tool": name, "args": args}]}
    return " and ".join(results)
