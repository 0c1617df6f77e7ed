"""The tools of the daemon that HTTP tests talk to. Each write adds a line to `ledger` in its folder."""

import asyncio
from pathlib import Path
from typing import Any

from interlock import Failed, tool


def _record(line: str) -> None:
    with open("ledger", "a") as ledger:
        print(line, file=ledger)


@tool(effect="read_only")
async def echo(value: Any) -> Any:
    return value


@tool(effect="read_only")
async def refuse(value: str) -> None:
    raise Failed(f"no {value} here")


@tool(effect="destructive", resources=["order/{order}"])
async def refund(order: str) -> str:
    _record(f"refund {order}")
    return f"receipt for {order}"


@tool(effect="destructive", resources=["parcel/{parcel}"])
async def ship(parcel: str) -> None:
    _record(f"ship {parcel}")
    raise ConnectionError(f"the reply about {parcel} was lost")


@tool(effect="idempotent", timeout="10m")
async def linger(until: str) -> None:
    _record(f"began {until}")
    while not Path(until).exists():
        await asyncio.sleep(0.02)
    _record(f"ended {until}")
