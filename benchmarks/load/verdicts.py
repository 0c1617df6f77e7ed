"""Whether a rate was held; and if it was not, whether the daemon or the tester gave way."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmarks.load.arrivals import Step

HELD = "held"
MAX_LATENESS = 0.05  # seconds, for 99% of sends
MAX_CPU = 0.9
MAX_CREEP = 0.05  # seconds that latency may grow in each second: a daemon 5% too slow
MIN_CREEP_SAMPLES = 30
PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "max": 100}


@dataclass
class Verdict:
    rate: float
    verdict: str
    why: str
    sent: int
    outcomes: dict[str, int]
    errors: int
    usd: float  # of all the runs that came to rest
    turns: dict[str, float] = field(default_factory=dict)
    latency_ms: dict[str, float] = field(default_factory=dict)  # only where it means something


def judge(step: Step, p99: float | None) -> Verdict:
    sent = len(step.lateness)
    errors = sent - step.outcomes["succeeded"] - step.outcomes["waiting"]
    name, why = _fault(step, errors) or (HELD, "")
    verdict = Verdict(
        step.rate, name, why, sent, dict(step.outcomes), errors, sum(r.usd for r in step.rested)
    )
    if step.rested:
        verdict.turns = _percentiles([run.turns for run in step.rested])
    if name == HELD:
        verdict.latency_ms = _percentiles([run.latency * 1000 for run in step.rested])
        if p99 is not None and verdict.latency_ms["p99"] > p99 * 1000:
            verdict.verdict, verdict.why = "too slow", f"its p99 is above {p99 * 1000:g} ms"
    return verdict


def _fault(step: Step, errors: int) -> tuple[str, str] | None:
    lateness = _percentiles(step.lateness)["p99"]
    if lateness > MAX_LATENESS or step.cpu > MAX_CPU:
        why = f"it sent up to {lateness * 1000:,.0f} ms late, on {step.cpu:.0%} of a core"
        return "tester overloaded", f"{why}. Run it on a machine of its own, or run several"
    if step.outcomes["unanswered"]:
        return "daemon unreachable", step.first_error or ""
    if step.outcomes["refused as overloaded"]:
        return "daemon overloaded", step.first_error or ""
    if (creep := _creep(step)) > MAX_CREEP:
        return "daemon overloaded", f"latency grew by {creep * 1000:,.0f} ms each second"
    if count := step.outcomes["timed out"]:
        return (
            "timed out",
            f"{count:,} runs outlasted --timeout: the daemon is overloaded, or lacks their tools",
        )
    if step.cut_short:
        return "tester overloaded", "more runs were open at once than it can watch"
    if errors:
        return "runs failed", step.first_error or f"{errors:,} failed, blocked, paused or were cancelled"
    return None


def _creep(step: Step) -> float:
    """How fast latency grows. A backlog raises even the quickest runs', so those are compared."""
    runs = sorted(step.rested)
    if len(runs) < MIN_CREEP_SAMPLES:
        return 0.0
    early, late = runs[: len(runs) // 3], runs[-(len(runs) // 3) :]
    growth = min(run.latency for run in late) - min(run.latency for run in early)
    spread = statistics.median(run.latency for run in early) - min(run.latency for run in early)
    return growth / (late[0].due - early[0].due) if growth > spread else 0.0


def _percentiles(values: Sequence[float]) -> dict[str, float]:
    ordered = sorted(values)
    return {name: ordered[math.ceil(len(ordered) * rank / 100) - 1] for name, rank in PERCENTILES.items()}
