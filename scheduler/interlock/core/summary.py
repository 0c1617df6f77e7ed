"""What a run waits on, in words that a listing can show without its history."""

import itertools

from interlock.core.state import Run
from interlock.model.values import Json

MAX_WAITS = 100


def waiting(run: Run) -> list[dict[str, Json]]:
    """The first tasks that stand at a gate."""
    if not run.waits:
        return []
    return [
        {"task": task.path, "on": str(task.gate), "reason": task.reason}
        for task in itertools.islice(run.waits, MAX_WAITS)
    ]
