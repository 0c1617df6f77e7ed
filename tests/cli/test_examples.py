"""The examples, judged by the ledgers of the systems that they write to."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.commands import interlock
from tests.support.daemon import PATIENCE, REPOSITORY

EXAMPLES = REPOSITORY / "examples"


def test_the_quickstart_needs_no_set_up_and_can_be_run_again(interlock_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        run = interlock("run", EXAMPLES / "quickstart/plan.yaml", "--json").json
        assert run["output"] == {"refunded_cents": 3950} and run["tasks"]["orders[1]"]["attempts"] == 2

    with closing(sqlite3.connect(interlock_home / "quickstart-shop.db")) as shop:
        refunds = shop.execute("SELECT order_id, cents FROM refunds ORDER BY 1, 2").fetchall()
        refunded = shop.execute("SELECT refunded FROM orders ORDER BY id").fetchall()
    assert refunds == [(1, 450), (1, 1000), (2, 2500), (3, 450), (3, 1000), (4, 2500)]
    assert refunded == [(1450,), (2500,)] * 2  # without the lock, one refund would overwrite the other


@pytest.mark.slow
@pytest.mark.parametrize(("options", "verdict"), [([], "applied"), (["--lose-request"], "did not apply")])
def test_a_worker_killed_in_mid_charge_charges_once(database_url, monkeypatch, options, verdict):
    monkeypatch.setenv("INTERLOCK_DATABASE_URL", database_url)
    command = [sys.executable, EXAMPLES / "charge-once/demo.py", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)

    assert done.returncode == 0, done.stderr
    assert done.stdout.split("The bank's ledger\n")[1] == "  charge 1: 1999 cents from card 4242\n"
    assert f"attempt 1 {verdict} (by reconciler)" in done.stderr
