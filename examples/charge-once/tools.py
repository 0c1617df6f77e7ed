"""A charge, and the question that settles it when its reply is lost."""

import os

import aiohttp

from interlock import Context, NotApplied, tool

CHARGES = os.environ.get("BANK_URL", "") + "/charges"


@tool(effect="destructive", resources=["card/{card}"], timeout="3s")
async def charge(ctx: Context, card: str, cents: int) -> dict[str, str | int]:
    """Take money from a card."""
    body = {"card": card, "cents": cents, "reference": ctx.idempotency_key}
    async with aiohttp.request("POST", CHARGES, json=body, raise_for_status=True) as reply:
        return await reply.json()


@charge.reconcile
async def find_charge(ctx: Context, card: str, cents: int) -> dict[str, str | int]:
    async with aiohttp.request("GET", CHARGES, raise_for_status=True) as reply:
        ledger = await reply.json()
    for entry in ledger:
        if entry["reference"] == ctx.idempotency_key:
            return entry
    raise NotApplied("the bank has no charge with this reference")
