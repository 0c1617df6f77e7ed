"""What all the parts of one worker share, across its incarnations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from interlock.config import Config
from interlock.core.state import Run
from interlock.core.step import Setting
from interlock.daemon.clock import Clock
from interlock.daemon.flights import Tools
from interlock.daemon.late import LateResults
from interlock.daemon.metrics import Metrics
from interlock.daemon.plans import Plans
from interlock.model.events import Event
from interlock_storage.store import Store

# Called after each commit. The run may be ahead of those events.
Watcher = Callable[[Run, list[Event]], None]


@dataclass(frozen=True, slots=True)
class Means:
    name: str
    store: Store
    clock: Clock
    config: Config
    tools: Tools
    setting: Setting
    plans: Plans
    metrics: Metrics
    late: LateResults
    watchers: Sequence[Watcher]
