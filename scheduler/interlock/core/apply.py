"""`apply(run, event)`: the only code that changes a run. It evaluates nothing and knows no tool."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from interlock.core import scopes
from interlock.core.state import Doubt, Run, Task, Ticket
from interlock.model import events as ev
from interlock.model.calls import NOTHING_HAPPENED, Ending
from interlock.model.effects import Effect
from interlock.model.errors import InvalidInput
from interlock.model.states import TASK_MOVES, Gate, Role, TaskState
from interlock.model.usage import NOTHING, Usage
from interlock.model.values import Json
from interlock.plans.graph import Agent, CompiledPlan, Cycle, Planner, ToolCall

E = TypeVar("E", bound=ev.Event)
_HANDLERS: dict[type[ev.Event], Callable[[Run, Task, Any], None]] = {}
_READY, _RUNNING, _WAITING = TaskState.READY, TaskState.RUNNING, TaskState.WAITING


class BrokenHistory(InvalidInput):
    """An event can't follow from those before it."""


def new_run(plan: CompiledPlan, started: ev.RunStarted) -> Run:
    run = Run(plan, started, version=started.version, seq=started.seq, at=started.at)
    run.root = scopes.add_task(run, ev.ROOT, plan.root, None, Role.PLAN)
    run.agenda.clear()
    return run


def apply(run: Run, event: ev.Event) -> None:
    run.seq, run.at = event.seq, event.at
    task = run.root if type(event) is ev.TaskSpawned else run.tasks[event.task]
    _HANDLERS[type(event)](run, task, event)


def replay(plan: CompiledPlan, events: Iterable[ev.Event]) -> Run:
    """The state after these events. `plan` is the version that the run began with."""
    rest = iter(events)
    if not isinstance(first := next(rest, None), ev.RunStarted):
        raise BrokenHistory("the history does not begin with run_started.")
    return catch_up(new_run(plan, first), rest)


def catch_up(run: Run, events: Iterable[ev.Event]) -> Run:
    """Apply events that were decided elsewhere."""
    for event in events:
        if event.seq != run.seq + 1 or run.end:
            raise BrokenHistory(f"event {event.seq} can't follow event {run.seq}.")
        try:
            apply(run, event)
        except (LookupError, AssertionError, TypeError) as error:
            raise BrokenHistory(f"event {event.seq} ({ev.type_of(event)}) does not fit the run.") from error
        run.agenda.clear()
    return run


def applies(kind: type[E]) -> Callable[[Callable[[Run, Task, E], None]], None]:
    def register(handler: Callable[[Run, Task, E], None]) -> None:
        _HANDLERS[kind] = handler

    return register


def _move(run: Run, task: Task, state: TaskState, gate: Gate | None = None) -> None:
    if state not in TASK_MOVES[task.state]:
        raise BrokenHistory(f"event {run.seq}: {task.path!r} can't go from {task.state} to {state}.")
    if task.gate is not None:
        waited = task.waited = task.waited or {}
        waited[task.gate] = waited.get(task.gate, 0.0) + run.at - task.since
        del run.waits[task]
        run.short_of_budget.pop(task, None)
        task.reason = ""
    if gate is not None:
        run.waits[task] = None
    if state is _READY:
        run.busy.add(task)
    elif task.intent is None:
        run.busy.discard(task)
    task.state, task.gate, task.since, task.seq = state, gate, run.at, run.seq


def _end(run: Run, task: Task, state: TaskState, label: str, reason: str) -> None:
    _move(run, task, state)
    task.label, task.reason = label, reason
    if task.ticket:
        run.agenda.append(task)
    scopes.decide_edges(run, task)


def _end_attempt(run: Run, task: Task, usage: Usage) -> None:
    assert task.intent is not None
    reserved, task.intent = task.intent.reserved, None
    if reserved is not NOTHING:
        for scope in task.budgets:
            scope.reserved -= reserved
        run.agenda.extend(run.short_of_budget)
    if usage is not NOTHING:
        for scope in task.lineage():
            scope.usage += usage


def _mark_applied(run: Run, task: Task, result: Json) -> None:
    if task.effect is not Effect.READ_ONLY and not task.applied:
        task.applied, task.result = True, result
        if task.role is not Role.COMPENSATION:
            run.applied.append(task)


def _stop(run: Run, task: Task, event: ev.TaskStopping) -> None:
    inside = ev.TaskStopping(task.path, event.reason)
    for inner in task.subtree():
        if not (inner.ended or inner.stop or inner.role is Role.COMPENSATION):
            inner.stop = event if inner is task else inside
            run.agenda.append(inner)


def _redo(run: Run, task: Task) -> None:
    """Forget a task's refused output. A conversation or a cycle goes on; any other scope begins again."""
    _move(run, task, _READY)
    goes_on = isinstance(task.node.body, Agent | Planner | Cycle)
    if task.produced and not goes_on and not any(inner.applied for inner in task.subtree()):
        for child in (task.children or {}).values():
            scopes.retire(run, child)
        task.children, task.begun = None, False
    task.produced, task.label, task.redone = False, "", run.seq
    task.evidence = task.checking = None
    run.agenda.append(task)


def _wake_all(run: Run) -> None:
    run.agenda.extend(task for task in run.tasks.values() if task.ticket or not task.ended)


# The run.


@applies(ev.RunClaimed)
def _(run: Run, root: Task, event: ev.RunClaimed) -> None:
    run.incarnation = event.incarnation
    for task in run.calls:
        task.lingering = False  # it ran in another process; `hold_until` covers it now
    _wake_all(run)


@applies(ev.RunPaused)
def _(run: Run, root: Task, event: ev.RunPaused) -> None:
    run.paused = event
    run.agenda.extend(run.tickets.values())


@applies(ev.RunResumed)
def _(run: Run, root: Task, event: ev.RunResumed) -> None:
    run.paused = run.contradiction = None
    _wake_all(run)


@applies(ev.CancelRequested)
def _(run: Run, root: Task, event: ev.CancelRequested) -> None:
    run.cancel, run.paused, run.contradiction = event, None, None
    reason = f"cancelled by {event.by}" + (f": {event.reason}" if event.reason else "")
    _stop(run, root, ev.TaskStopping(ev.ROOT, reason))
    _wake_all(run)


@applies(ev.SignalReceived)
def _(run: Run, root: Task, event: ev.SignalReceived) -> None:
    run.signals.setdefault(event.name, deque()).append(event.value)
    run.agenda.extend(task for task in run.waits if task.gate is Gate.SIGNAL)


@applies(ev.OrderDecided)
def _(run: Run, root: Task, event: ev.OrderDecided) -> None:
    pass  # only its sender reads it


@applies(ev.PlanEnded)
def _(run: Run, root: Task, event: ev.PlanEnded) -> None:
    root.output = event.output
    _end(run, root, event.state, event.label, event.reason)
    run.undo.extend(run.tasks[path] for path in event.undo)


@applies(ev.RunEnded)
def _(run: Run, root: Task, event: ev.RunEnded) -> None:
    run.end = event


# A task's beginning.


@applies(ev.TaskSpawned)
def _(run: Run, root: Task, event: ev.TaskSpawned) -> None:
    scopes.add_spawned(run, event)


@applies(ev.TaskStarted)
def _(run: Run, task: Task, event: ev.TaskStarted) -> None:
    _move(run, task, _RUNNING)
    task.begun, task.value, task.began_at = True, event.value, task.began_at or event.at
    scopes.open_scope(run, task)


@applies(ev.RoundStarted)
def _(run: Run, task: Task, event: ev.RoundStarted) -> None:
    task.tries += 1
    scopes.add_round(run, task, event.round)


@applies(ev.TaskReady)
def _(run: Run, task: Task, event: ev.TaskReady) -> None:
    _move(run, task, _READY)
    task.begun, task.began_at, task.value = True, task.began_at or event.at, event.subject
    task.tool, task.effect, task.args, task.resources = event.tool, event.effect, event.args, event.resources


# Gates.


@applies(ev.TaskWaiting)
def _(run: Run, task: Task, event: ev.TaskWaiting) -> None:
    if event.on is Gate.SLOT:  # no longer at a gate
        _move(run, task, _READY if isinstance(task.node.body, ToolCall) else _RUNNING)
        return
    _move(run, task, TaskState.UNKNOWN if task.state is TaskState.UNKNOWN else _WAITING, event.on)
    task.reason, task.until = event.reason, event.until or task.until
    if event.on is Gate.BUDGET:
        run.short_of_budget[task] = None


@applies(ev.CheckEvaluated)
def _(run: Run, task: Task, event: ev.CheckEvaluated) -> None:
    task.evidence = task.evidence or {}
    task.evidence[event.kind, event.check, event.place] = event
    if event.kind != "guard":
        task.checking = None


@applies(ev.ApprovalRequested)
def _(run: Run, task: Task, event: ev.ApprovalRequested) -> None:
    _move(run, task, _WAITING, Gate.APPROVAL)
    task.request, task.decision = event, None


@applies(ev.ApprovalDecided)
def _(run: Run, task: Task, event: ev.ApprovalDecided) -> None:
    task.decision = event
    if event.request and task.gate is Gate.APPROVAL:
        _move(run, task, _READY)
        run.agenda.append(task)


@applies(ev.LocksRequested)
def _(run: Run, task: Task, event: ev.LocksRequested) -> None:
    _move(run, task, _WAITING, Gate.LOCKS)
    task.ticket = Ticket(event.seq, event.resources, event.watch, {})
    run.tickets[event.seq] = task


@applies(ev.LockGranted)
def _(run: Run, task: Task, event: ev.LockGranted) -> None:
    assert task.ticket is not None
    task.ticket.slots[event.index], task.ticket.token = event.slot, event.token
    if task.ticket.held:
        _move(run, task, _READY)
        run.agenda.append(task)
    elif task.gate is Gate.FROZEN:
        _move(run, task, _WAITING, Gate.LOCKS)


@applies(ev.LocksReleased)
def _(run: Run, task: Task, event: ev.LocksReleased) -> None:
    del run.tickets[event.ticket]
    task.ticket = task.checking = None
    if task.ended:  # a scope is repaired only once nothing inside it holds a lock
        run.agenda.extend(scope for scope in task.lineage() if scope.produced and not scope.ended)


@applies(ev.SignalTaken)
def _(run: Run, task: Task, event: ev.SignalTaken) -> None:
    run.signals[event.name].popleft()


# Attempts.


@applies(ev.AttemptStarted)
def _(run: Run, task: Task, event: ev.AttemptStarted) -> None:
    task.intent, task.attempts, task.incarnation = event, event.attempt, run.incarnation
    task.lingering = False
    task.queued += event.at - task.since
    _move(run, task, _RUNNING)
    run.calls[task] = None
    run.intents += 1
    if task.ticket:
        task.ticket.used = True
    if event.reserved is not NOTHING:
        for scope in task.budgets:
            scope.reserved += event.reserved


@applies(ev.AttemptFailed)
def _(run: Run, task: Task, event: ev.AttemptFailed) -> None:
    assert task.intent is not None
    free = event.ending is Ending.LOST and not (task.is_write or task.intent.reserved)
    task.tries += not (free or event.ending is Ending.NOT_STARTED)
    task.losses += event.ending is Ending.LOST
    task.lingering = event.lingering
    task.unconfirmed |= task.is_write and event.ending not in NOTHING_HAPPENED
    if event.ending is Ending.UNUSABLE:
        _mark_applied(run, task, None)
    if task.ticket:
        task.ticket.hold_until = event.hold_until
    _end_attempt(run, task, event.usage)
    _move(run, task, _READY)
    run.agenda.append(task)


@applies(ev.RetryScheduled)
def _(run: Run, task: Task, event: ev.RetryScheduled) -> None:
    _move(run, task, _WAITING, Gate.BACKOFF)
    task.until = event.until
    run.retries[task.effect] += task.tries > 0


@applies(ev.RetriesSpent)
def _(run: Run, task: Task, event: ev.RetriesSpent) -> None:
    pass  # it explains the event that follows


@applies(ev.OutcomeUnknown)
def _(run: Run, task: Task, event: ev.OutcomeUnknown) -> None:
    _end_attempt(run, task, event.usage)
    _move(run, task, TaskState.UNKNOWN, Gate.RECONCILER)
    task.doubts = {**(task.doubts or {}), event.attempt: Doubt(event, task.incarnation)}
    task.tries += 1
    task.lingering, task.reason = event.lingering, event.error
    run.agenda.append(task)


@applies(ev.ReconcilerAsked)
def _(run: Run, task: Task, event: ev.ReconcilerAsked) -> None:
    task.doubt.asked += 1
    task.doubt.counted += not event.early
    task.doubt.ask_at = event.until
    run.agenda.append(task)


@applies(ev.OutcomeSettled)
def _(run: Run, task: Task, event: ev.OutcomeSettled) -> None:
    task.doubt.applied = event.applied
    if event.applied:
        _mark_applied(run, task, event.output)
    if not task.ended:
        _move(run, task, _READY)
    elif event.applied and run.root.ended and task.effect is Effect.REVERSIBLE:
        run.undo.append(task)
    run.agenda.append(task)


@applies(ev.OutcomeContradicted)
def _(run: Run, task: Task, event: ev.OutcomeContradicted) -> None:
    run.contradiction = event
    run.agenda.extend(run.tickets.values())


@applies(ev.LateResult)
def _(run: Run, task: Task, event: ev.LateResult) -> None:
    if event.attempt == task.attempts:
        task.lingering = False
        run.agenda.append(task)


# A task's result.


@applies(ev.OutputProduced)
def _(run: Run, task: Task, event: ev.OutputProduced) -> None:
    if task.intent:
        _end_attempt(run, task, event.usage)
        _mark_applied(run, task, event.output)
    _move(run, task, _RUNNING)
    task.produced, task.output = True, event.output
    run.agenda.append(task)


@applies(ev.RepairRequested)
def _(run: Run, task: Task, event: ev.RepairRequested) -> None:
    _redo(run, task)
    task.repairs += 1
    task.feedback = event.reason
    if task.args is not None:
        task.tries, task.begun = 0, False


@applies(ev.Routed)
def _(run: Run, task: Task, event: ev.Routed) -> None:
    task.label = event.label


@applies(ev.TaskSucceeded)
def _(run: Run, task: Task, event: ev.TaskSucceeded) -> None:
    if task.intent:
        _end_attempt(run, task, event.usage)
        _mark_applied(run, task, event.output)
    task.output = event.output
    if task.node.status:
        run.status = task.node.status
    if task.role is Role.MODEL and task.parent:
        task.parent.tries += 1
    _end(run, task, TaskState.SUCCEEDED, task.label, "")


@applies(ev.TaskStopping)
def _(run: Run, task: Task, event: ev.TaskStopping) -> None:
    _stop(run, task, event)


@applies(ev.TaskFailed)
def _(run: Run, task: Task, event: ev.TaskFailed) -> None:
    task.ran_out = event.budget
    _end(run, task, TaskState.FAILED, event.label, event.reason)


@applies(ev.TaskBlocked)
def _(run: Run, task: Task, event: ev.TaskBlocked) -> None:
    _move(run, task, TaskState.BLOCKED, Gate.OPERATOR)
    task.label, task.reason, task.ran_out = event.label, event.reason, event.budget


@applies(ev.TaskSkipped)
def _(run: Run, task: Task, event: ev.TaskSkipped) -> None:
    _end(run, task, TaskState.SKIPPED, "", event.reason)


@applies(ev.TaskCancelled)
def _(run: Run, task: Task, event: ev.TaskCancelled) -> None:
    _end(run, task, TaskState.CANCELLED, "", event.reason)


@applies(ev.TaskRetried)
def _(run: Run, task: Task, event: ev.TaskRetried) -> None:
    # Tasks that one budget stopped together share one renewal.
    if task.ran_out is not None and (scope := run.tasks[task.ran_out]).renewed_at <= task.since:
        scope.forgiven, scope.renewed_at = scope.usage, event.at
    if task.produced:
        task.feedback = task.reason
    _redo(run, task)
    task.tries = task.losses = task.repairs = 0
    task.ran_out = None
    if task.decision and task.decision.verdict != "approved":
        task.request = task.decision = None


@applies(ev.TaskCompensated)
def _(run: Run, task: Task, event: ev.TaskCompensated) -> None:
    _move(run, task, TaskState.COMPENSATED)
    run.undo.remove(task)
