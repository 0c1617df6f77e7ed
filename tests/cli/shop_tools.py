"""The tools of the command line's tests. Each write adds a line to the file `ledger`, beside this one."""

import asyncio
import os
from pathlib import Path

from interlock import Blocked, Context, Failed, tool

HERE = Path(__file__).parent


def book(entry: str) -> None:
    with open(HERE / "ledger", "a") as ledger:
        ledger.write(entry + "\n")


@tool(effect="read_only")
async def echo(text: str) -> str:
    """Say it back."""
    return text


@tool(effect="read_only")
async def chatter() -> int:
    print("by print")
    os.system("echo by a child")
    return 1


@tool(effect="read_only")
async def refuse(why: str) -> None:
    raise Failed(why)


@tool(effect="read_only", max_cost={"usd": 0.25, "turns": 2, "tokens": 100})
async def think(ctx: Context) -> str:
    ctx.charge(turns=2, tokens=30, usd=0.125)
    return "thought"


@tool(effect="read_only")
async def read_stock() -> str:
    if not (HERE / "stock").exists():
        raise Blocked("there is no stock file")
    return "in stock"


@tool(effect="idempotent", resources=["note/{name}"], version=os.environ.get("NOTE_VERSION", "1"))
async def note(name: str, held: bool = False) -> str:
    book(f"note {name} by {os.getpid()}")
    while held and not (HERE / "go").exists():
        await asyncio.sleep(0.02)
    return name


@tool(effect="reversible")
async def reserve(sku: str) -> str:
    book(f"reserve {sku}")
    return sku


@reserve.compensate
async def release(sku: str, result: str) -> None:
    book(f"release {sku}")


@tool(effect="destructive", resources=["order/{order}"])
async def refund(order: str, cents: int, lose_reply: bool = False) -> int:
    book(f"refund {order} {cents}")
    if lose_reply:
        raise ConnectionError("the reply was lost")
    return cents
