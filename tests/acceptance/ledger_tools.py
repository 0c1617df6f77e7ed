"""Tools for real daemons. Each writes when it begins and ends to a file that all workers append to."""

import asyncio
import json
import os

from interlock import Context, tool


def _note(ctx: Context, mark: str, resources: list[str]) -> None:
    with open("ledger", "a") as ledger:
        ledger.write(json.dumps([mark, ctx.run_id, ctx.task, resources, os.getpid()]) + "\n")


async def _work(ctx: Context, kind: str, seconds: float, resources: list[str]) -> None:
    _note(ctx, f"begin {kind}", resources)
    await asyncio.sleep(seconds)
    _note(ctx, f"end {kind}", resources)


@tool(effect="read_only")
async def read(ctx: Context, seconds: float, resources: list[str], arguments: dict) -> None:
    await _work(ctx, "read", seconds, resources)


@tool(effect="destructive", resources=["record/{resources}"])
async def write(ctx: Context, seconds: float, resources: list[str], arguments: dict) -> None:
    await _work(ctx, "write", seconds, resources)
