"""A help desk. What it sends and hands over goes into files."""

import os
from pathlib import Path

import platformdirs

from interlock import Context, NotApplied, tool

HOME = Path(os.environ.get("INTERLOCK_HOME") or platformdirs.user_data_path("interlock")).expanduser()
FREE = {"turns": 0, "tokens": 0, "usd": 0}  # these tools call no model
INVOICES = {
    "c-1": ["March: 20 dollars", "April: 35 dollars, with an extra seat"],
    "c-2": ["April: 900 dollars"],
}
MANUAL = ["To reset a password, choose Forgot on the sign-in page.", "To export data, open Settings."]


@tool(effect="read_only")
def list_invoices(customer: str) -> list[str]:
    """List the customer's invoices, oldest first."""
    return INVOICES.get(customer, [])


@tool(effect="read_only")
def search_manual(query: str) -> list[str]:
    """Find the lines of the manual that hold a long word of the query."""
    words = [word.strip("?.,") for word in query.lower().split() if len(word) > 4]
    return [line for line in MANUAL if any(word in line.lower() for word in words)]


@tool(effect="destructive", resources=["customer/{customer}"], max_cost=FREE)
def send_reply(ctx: Context, customer: str, text: str) -> str:
    _file(ctx, "sent").write_text(f"{customer}: {text}", encoding="utf-8")
    return text


@send_reply.reconcile
def find_reply(ctx: Context, text: str) -> str:
    if not _file(ctx, "sent").exists():
        raise NotApplied("no reply has this key")
    return text


@tool(effect="idempotent", max_cost=FREE)
def hand_over(ctx: Context, customer: str, text: str) -> str:
    _file(ctx, "for-a-person").write_text(f"{customer}: {text}", encoding="utf-8")
    return "A person will answer."


def _file(ctx: Context, tray: str) -> Path:
    folder = HOME / "support-triage" / tray
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{ctx.idempotency_key}.txt"
