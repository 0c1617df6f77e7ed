"""`bin/bench chaos` and `bin/bench soak`, and that their judges can say no."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from benchmarks.chaos import faults
from benchmarks.chaos.orders import Order, judge
from benchmarks.chaos.soak import trend
from tests.support.bank import Entry
from tests.support.daemon import REPOSITORY

ORDER = Order("order", "payer", "payee")
RESERVE, NOTE, CHARGE, FEE = LEDGER = [
    Entry(name, "payer", key=name, token=turn, pid=0, began=turn, ended=turn + 0.5)
    for turn, name in enumerate(ORDER.writes, 1)
]
LATER = {"token": 9, "began": 9, "ended": 10}


def bench(*arguments):
    command = [sys.executable, "-m", "benchmarks", *arguments]
    return subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("ledger", "problems"),
    [
        (LEDGER, []),
        ([*LEDGER, replace(NOTE, **LATER)], []),
        ([*LEDGER, replace(NOTE, key="another", **LATER)], ["repeated: order/note"]),
        ([*LEDGER, replace(CHARGE, **LATER)], ["repeated: order/charge"]),
        ([*LEDGER, replace(NOTE, name="order/release", **LATER)], ["unasked: order/release"]),
        ([RESERVE, NOTE, CHARGE], ["lost: order/fee/charge"]),
        (
            [RESERVE, replace(NOTE, began=1.4), CHARGE, FEE],
            ["overlapping: order/reserve and order/note on payer"],
        ),
        (
            [RESERVE, replace(NOTE, token=1), CHARGE, FEE],
            ["overlapping: order/reserve and order/note on payer"],
        ),
    ],
)
def test_the_ledger_shows_each_repeated_overlapping_lost_or_unasked_write(ledger, problems):
    assert judge([ORDER], ledger).problems == problems


def test_a_steady_climb_is_not_flat_though_warming_up_and_a_spike_are():
    assert not trend([80 + sample / 10 for sample in range(120)], allowed=2).flat
    assert trend([min(sample * 4, 80) for sample in range(119)] + [200], allowed=2).flat


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_a_short_chaos_run_meets_every_fault_and_harms_no_write():
    done = bench("chaos", "--faults=8", "--writes=480", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert set(report["faults"]) == {fault.__name__ for fault in (*faults.DECK, *faults.CAREFUL_DECK)}
    assert report["ledger"]["writes"] >= 480


@pytest.mark.slow
def test_a_short_soak_ends_each_kind_of_run_as_it_should():
    done = bench("soak", "--minutes=0.1", "--json")
    report = json.loads(done.stdout)
    assert report["runs"] >= 5
    # Six seconds are too few for a trend.
    assert [problem for problem in report["problems"] if " grew " not in problem] == []
