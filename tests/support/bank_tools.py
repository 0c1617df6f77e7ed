"""The bank's tools: one of each class, and `blind_` twins that have no reconciler."""

import asyncio
import http.client
import json
import os
import time
from collections.abc import AsyncIterator
from contextlib import closing
from http import HTTPStatus

import aiohttp

from interlock import Context, Failed, NotApplied, lifespan, tool

ADDRESS = os.environ["BANK_ADDRESS"]
TIMEOUT = float(os.environ["BANK_TIMEOUT"])
PAUSE = float(os.environ["BANK_PAUSE"])
ACCOUNT = ["account/{account}"]


@lifespan
async def session() -> AsyncIterator[aiohttp.ClientSession]:
    async with aiohttp.ClientSession(f"http://{ADDRESS}", connector=aiohttp.TCPConnector(limit=0)) as opened:
        yield opened


@tool(effect="read_only", timeout=TIMEOUT)
async def look(ctx: Context, order: str, account: str) -> str:
    return await _send(ctx, f"{order}/look", account)


@tool(effect="idempotent", resources=ACCOUNT, timeout=TIMEOUT)
async def note(ctx: Context, order: str, account: str) -> str:
    return await _send(ctx, f"{order}/note", account)


async def _reserve(ctx: Context, order: str, account: str) -> str:
    return await _send(ctx, f"{order}/reserve", account)


async def _release(ctx: Context, order: str, account: str) -> None:
    await _send(ctx, f"{order}/release", account)


def _charge(ctx: Context, order: str, account: str, declined: bool = False) -> str:
    # A thread can't be cancelled, so after a freeze its call still goes out, however late.
    if declined:
        raise Failed("the card was declined")
    time.sleep(PAUSE)
    with closing(http.client.HTTPConnection(ADDRESS, timeout=TIMEOUT + 1)) as connection:
        connection.request("POST", "/entries", _entry(ctx, f"{order}/charge", account))
        return _receipt(ctx, connection.getresponse().status)


reserve = tool(name="reserve", effect="reversible", resources=ACCOUNT, timeout=TIMEOUT)(_reserve)
blind_reserve = tool(name="blind_reserve", effect="reversible", resources=ACCOUNT, timeout=TIMEOUT)(_reserve)
charge = tool(name="charge", effect="destructive", resources=ACCOUNT, timeout=TIMEOUT)(_charge)
blind_charge = tool(name="blind_charge", effect="destructive", resources=ACCOUNT, timeout=TIMEOUT)(_charge)
reserve.compensate(_release)
blind_reserve.compensate(_release)


@charge.reconcile
@reserve.reconcile
async def find(ctx: Context) -> str:
    async with ctx.deps.get(f"/entries/{ctx.idempotency_key}") as reply:
        return _receipt(ctx, reply.status)


async def _send(ctx: Context, name: str, account: str) -> str:
    await asyncio.sleep(PAUSE)
    async with ctx.deps.post("/entries", data=_entry(ctx, name, account)) as reply:
        return _receipt(ctx, reply.status)


def _entry(ctx: Context, name: str, account: str) -> bytes:
    key, token = ctx.idempotency_key, None if name.endswith("/look") else ctx.fencing_token
    return json.dumps(
        {"name": name, "account": account, "key": key, "token": token, "pid": os.getpid()}
    ).encode()


def _receipt(ctx: Context, status: int) -> str:
    ctx.log("the bank answered")
    if status != HTTPStatus.OK:
        raise NotApplied(f"the bank answered {status}")
    return "receipt"
