"""Proposing a new version of a run's plan."""

import msgspec

from interlock.core.rules import Rules
from interlock.core.step import Setting
from interlock.core.stimuli import Replan
from interlock.model import events as ev
from interlock.model import replies as r
from interlock.model.callers import Caller
from interlock.model.errors import Conflict, InvalidInput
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
        return _reply(run, None, forecast)
    stored = await library.keep(plan, caller.name, f"{row.plan}@{base}", reason)
    _, decided = await orders.deliver(backend, row, msgspec.structs.replace(order, version=stored.version))
    return _reply(run, stored.version, decided or forecast, pending=decided is None)


def _reply(run: str, version: int | None, events: list[ev.Event], pending: bool = False) -> r.Replanned:
    done = next((event for event in reversed(events) if isinstance(event, ev.Replanned)), None)
    if done is None:
        raise Conflict("writes are in flight. Ask again once they have settled.")
    return r.Replanned(
        run, version, version is None, [*done.kept], [*done.redone], [*done.compensated], pending
    )
