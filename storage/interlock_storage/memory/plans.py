"""Plan versions in memory."""

from collections.abc import Callable

from interlock_storage import rows
from interlock_storage.memory.pages import page


class Plans:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._rows: list[rows.PlanRow] = []
        self._submitted: set[str] = set()  # digests that may be a plan's latest

    def put(
        self, name: str, digest: str, document: bytes, author: str, parent: str | None, reason: str
    ) -> rows.PlanRow:
        if parent is None:
            self._submitted.add(digest)
        versions = [plan for plan in self._rows if plan.name == name]
        if known := next((plan for plan in versions if plan.digest == digest), None):
            return known
        plan = rows.PlanRow(name, len(versions) + 1, digest, document, self._now(), author, parent, reason)
        self._rows.append(plan)
        return plan

    def get(self, name: str, version: int | None) -> rows.PlanRow | None:
        versions = (plan for plan in reversed(self._rows) if plan.name == name)
        if version is None:
            return next((plan for plan in versions if plan.digest in self._submitted), None)
        return next((plan for plan in versions if plan.version == version), None)

    def by_digest(self, digest: str) -> rows.PlanRow | None:
        return next((plan for plan in self._rows if plan.digest == digest), None)

    def listing(
        self, name: str | None, cursor: str | None, limit: int
    ) -> tuple[list[rows.PlanRow], str | None]:
        plans = (((p.created_at, n), p) for n, p in enumerate(self._rows) if name in (None, p.name))
        found, cursor = page(plans, cursor, limit, newest_first=True)
        return [plan._replace(document=b"") for plan in found], cursor
