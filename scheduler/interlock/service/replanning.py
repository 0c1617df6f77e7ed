"""Proposing a new version of a run's plan."""

import msgspec

from interlock.core.rules import Rules
from interlock.core.step import Setting
from interlock.core.stimuli import Replan
from interlock.model import events as ev
from interlock.model import replies as r
from interlock.model.callers import Caller
from interlock.model.errors import InvalidInput
from interlock.model.requests import PlanDocument
from interlock.service import door, orders
from interlock.service.backend import Backend


async def replan(
    backend: Backend,
    caller: Caller,
    run: str,
    proposal: PlanDocument | str,
    reason: str,
    base_version: int | None,
    compensate: bool,
    dry_run: bool,
) -> r.Replanned:
    library = backend.library
    row = await backend.histories.row(run)
    if isinstance(proposal, str):
        proposal = (await library.find(proposal))[1].document
    plan = (await library.check(proposal)).require()
    if plan.name != row.plan:
        raise InvalidInput(
            f"the proposal is named {door.shown(plan.name)}. Keep the run's name, {door.shown(row.plan)}."
        )
    base = base_version or row.summary.version
    terms, setting = await library.terms(plan), Setting(Rules(tools=await library.catalogue()))
    # It is stored only once a copy of the run has taken it, so until then its version is a stand-in.
    order = Replan(
        *(orders.order_id(), caller.name, plan.document, door.MAX_NUMBER, base, reason),
        *(compensate, terms.versions, terms.worst_case),
    )
    forecast = await orders.rehearse(backend, row, order, setting)
    if dry_run:
        return _reply(run, None, forecast, decided=False)
    stored = await library.keep(plan, caller.name, f"{row.plan}@{base}", reason)
    _, events = await orders.deliver(backend, row, msgspec.structs.replace(order, version=stored.version))
    return _reply(run, stored.version, events or forecast, decided=events is not None)


def _reply(run: str, version: int | None, events: list[ev.Event], *, decided: bool) -> r.Replanned:
    change = next(event for event in reversed(events) if isinstance(event, ev.Replanned | ev.OrderHeld))
    dry_run, held = version is None, isinstance(change, ev.OrderHeld)
    return r.Replanned(
        run,
        version,
        dry_run,
        list(change.kept),
        list(change.redone),
        list(change.compensated),
        pending=held or not (decided or dry_run),
        risk=(change.reason or None) if held else None,
    )
