"""A small shop in a SQLite file."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from interlock import Context, Failed, NotApplied, Transient, tool

HOME = Path(os.environ.get("INTERLOCK_HOME") or platformdirs.user_data_path("interlock")).expanduser()
PRICES = {"kettle": 4200, "teapot": 2500}
SCHEMA = """
CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, run, item, cents, refunded, UNIQUE (run, item));
CREATE TABLE IF NOT EXISTS refunds (id INTEGER PRIMARY KEY, order_id, cents, key);
"""


@dataclass
class Order:
    id: int
    item: str
    cents: int


@dataclass
class Receipt:
    id: int
    cents: int


@tool(effect="idempotent")
def place_orders(ctx: Context) -> list[int]:
    """Give this run orders of its own, so that the example can be run again."""
    with shop() as db:
        for item, cents in PRICES.items():
            db.execute("INSERT OR IGNORE INTO orders VALUES (NULL, ?, ?, ?, 0)", (ctx.run_id, item, cents))
        return [
            row[0] for row in db.execute("SELECT id FROM orders WHERE run = ? ORDER BY id", (ctx.run_id,))
        ]


@tool(effect="read_only")
def get_order(ctx: Context, order_id: int) -> Order:
    """Look an order up."""
    with shop() as db:
        order = Order(*db.execute("SELECT id, item, cents FROM orders WHERE id = ?", (order_id,)).fetchone())
    if order.item == "teapot" and ctx.attempt == 1:
        raise Transient("the shop is busy")
    return order


@tool(effect="destructive", resources=["order/{order_id}"], timeout="10s")
def refund(ctx: Context, order_id: int, cents: int) -> Receipt:
    """Pay money back. It reads, waits and then writes, so it is correct only under the order's lock."""
    with shop() as db:
        paid, refunded = db.execute("SELECT cents, refunded FROM orders WHERE id = ?", (order_id,)).fetchone()
        if refunded + cents > paid:
            raise Failed(f"only {paid - refunded} cents are left to refund")
        time.sleep(0.2)  # the payment provider
        db.execute("UPDATE orders SET refunded = ? WHERE id = ?", (refunded + cents, order_id))
        row = db.execute("INSERT INTO refunds VALUES (NULL, ?, ?, ?)", (order_id, cents, ctx.idempotency_key))
        return Receipt(row.lastrowid, cents)


@refund.reconcile
def find_refund(ctx: Context, order_id: int, cents: int) -> Receipt:
    """After a crash in mid-refund, ask the shop whether it happened."""
    with shop() as db:
        if row := db.execute(
            "SELECT id, cents FROM refunds WHERE key = ?", (ctx.idempotency_key,)
        ).fetchone():
            return Receipt(*row)
    raise NotApplied("the shop has no refund with this key")


@contextmanager
def shop() -> Iterator[sqlite3.Connection]:
    HOME.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(HOME / "quickstart-shop.db", timeout=10)) as db, db:
        db.executescript(SCHEMA)
        yield db
