"""An expense system, a mail server and a bank, in one SQLite file. `fault` makes a first attempt go wrong."""

import asyncio
import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from interlock import Context, Failed, NotApplied, Transient, tool

HOME = Path(os.environ.get("INTERLOCK_HOME") or platformdirs.user_data_path("interlock")).expanduser()
RECEIPTS = {"r-1": "Taxi from the airport", "r-2": "Hotel, three nights during a trade fair"}
SCHEMA = """
CREATE TABLE IF NOT EXISTS reports (report PRIMARY KEY, cents);
CREATE TABLE IF NOT EXISTS mail (key PRIMARY KEY, recipient, text);
CREATE TABLE IF NOT EXISTS payments (key, report, cents);
"""


@dataclass
class Line:
    receipt: str
    cents: int


@dataclass
class Report:
    lines: list[Line]
    cents: int


@dataclass
class Payment:
    cents: int


@tool(effect="idempotent")
def save_draft(ctx: Context, lines: list[Line]) -> Report:
    """Safe to repeat, since it overwrites the report's one row."""
    report = Report(lines, sum(line.cents for line in lines))
    sql("INSERT OR REPLACE INTO reports VALUES (?, ?)", ctx.run_id, report.cents)
    return report


@tool(effect="idempotent")
def notify(ctx: Context, to: str, text: str, fault: bool = False) -> None:
    """Safe to repeat, since the mail server drops a key that it has seen."""
    sql("INSERT OR IGNORE INTO mail VALUES (?, ?, ?)", ctx.idempotency_key, to, text)
    if fault and ctx.attempt == 1:
        raise Transient("the mail server hung up")


@tool(effect="read_only", timeout="1s")
async def read_receipt(ctx: Context, receipt: str, fault: bool = False) -> str:
    """Say what a receipt is for."""
    if fault and ctx.attempt == 1:
        await asyncio.sleep(60)
    if receipt not in RECEIPTS:
        raise Failed("there is no such receipt")
    return RECEIPTS[receipt]


@tool(effect="destructive", timeout="2s")
async def pay(ctx: Context, cents: int, fault: bool = False) -> Payment:
    """Not safe to repeat: the bank books every request."""
    sql("INSERT INTO payments VALUES (?, ?, ?)", ctx.idempotency_key, ctx.run_id, cents)
    if fault and ctx.attempt == 1:
        await asyncio.sleep(60)
    return Payment(cents)


@pay.reconcile
def find_payment(ctx: Context) -> Payment:
    if rows := sql("SELECT cents FROM payments WHERE key = ?", ctx.idempotency_key):
        return Payment(*rows[0])
    raise NotApplied("the bank has no payment with this key")


def sql(statement: str, *values: object) -> list[tuple]:
    HOME.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(HOME / "expense-report.db", timeout=10)) as db, db:
        return db.executescript(SCHEMA).execute(statement, values).fetchall()
