"""The load: orders that each write to the bank several times, and what its ledger must then hold."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tests.support.bank import Entry

DECLINED_SHARE = 0.1
SAFE_TO_REPEAT = ("/note", "/release")  # under one key


def _call(tool: str, account: str, *after: str, suffix: str = "", **more: str) -> dict[str, Any]:
    args = {"order": "${{ input.order }}" + suffix, "account": f"${{{{ input.{account} }}}}", **more}
    return {"tool": tool, "args": args} | ({"after": list(after)} if after else {})


PLAN: dict[str, Any] = {
    "plan": "order",
    "nodes": {
        "look": _call("look", "payer"),
        "reserve": _call("reserve", "payer", "look"),
        "note": _call("note", "payee", "look"),
        "charge": _call("charge", "payer", "reserve", "note", declined="${{ input.declined }}"),
        "fee": _call("charge", "payee", "charge", suffix="/fee"),
    },
}


@dataclass(frozen=True)
class Order:
    """A run's input. A declined one fails at its charge, and its reservation is released."""

    order: str
    payer: str
    payee: str
    declined: bool = False

    @property
    def writes(self) -> list[str]:
        last = ["release"] if self.declined else ["charge", "fee/charge"]
        return [f"{self.order}/{kind}" for kind in ("reserve", "note", *last)]

    @property
    def ending(self) -> str:
        return "failed" if self.declined else "succeeded"


def orders(seed: int, accounts: int) -> Iterator[Order]:
    chance = random.Random(seed)
    for number in itertools.count(1):
        payer, payee = (f"account-{chance.randrange(accounts)}" for _ in range(2))
        yield Order(f"order-{number}", payer, payee, chance.random() < DECLINED_SHARE)


@dataclass
class Verdict:
    """Each list names the writes at fault."""

    writes: int
    safe_repeats: int
    repeated: list[str]
    overlapping: list[str]
    lost: list[str]
    unasked: list[str]

    @property
    def problems(self) -> list[str]:
        return [
            f"{kind}: {name}" for kind, names in vars(self).items() if type(names) is list for name in names
        ]


def judge(placed: Iterable[Order], ledger: Sequence[Entry]) -> Verdict:
    """By the ledger alone, once every order has ended."""
    wanted = {name for order in placed for name in order.writes}
    writes = [entry for entry in ledger if not entry.name.endswith("/look")]
    keys: dict[str, list[str]] = defaultdict(list)
    for entry in writes:
        keys[entry.name].append(entry.key)
    again = [name for name in keys if len(keys[name]) > 1]
    safe = [name for name in again if name.endswith(SAFE_TO_REPEAT) and len(set(keys[name])) == 1]
    return Verdict(
        writes=len(keys),
        safe_repeats=len(safe),
        repeated=sorted(set(again) - set(safe)),
        overlapping=list(_overlapping(writes)),
        lost=sorted(wanted - keys.keys()),
        unasked=sorted(keys.keys() - wanted),
    )


def _overlapping(writes: Iterable[Entry]) -> Iterator[str]:
    """A write must begin after the last on its account has ended, and under a higher token."""
    last: dict[str, Entry] = {}
    for entry in writes:
        before = last.get(entry.account)
        if before and (entry.began < before.ended or (entry.token or 0) <= (before.token or 0)):
            yield f"{before.name} and {entry.name} on {entry.account}"
        last[entry.account] = entry
