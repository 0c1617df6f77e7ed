"""Each alert fires on its fault and stays quiet just short of it, in `promtool`, over two workers."""

import json
import re
import subprocess

import pytest

from tests.support.chart import CHART, ROOT, read_yaml
from tests.support.programs import need

RULES = CHART / "files" / "alerts.yaml"
ALERTS = {rule["alert"]: rule for g in read_yaml(RULES.read_text())[0]["groups"] for rule in g["rules"]}
MINUTES = 180


def steady(value):
    return f"{value}x{MINUTES}"


def rising(per_minute):
    return f"0+{per_minute}x{MINUTES}"


def recovered(value):
    return f"{value}x{MINUTES - 2} 0 0"


def histogram(name, labels="", **per_minute):
    """`le_2=90` adds 90 observations a minute to the cumulative bucket 2. The last holds them all."""
    bounds = {key.removeprefix("le_").replace("_", "."): count for key, count in per_minute.items()}
    bounds["+Inf"] = total = max(bounds.values())
    buckets = {f'{name}_bucket{{{labels}le="{le}"}}': rising(count) for le, count in bounds.items()}
    return buckets | {f"{name}_count{{{labels}}}": rising(total)}


def ended(failed, succeeded):
    return {
        'runs_ended_total{plan="refund",state="failed"}': rising(failed),
        'runs_ended_total{plan="refund",state="succeeded"}': rising(succeeded),
    }


def gauge(series, high, low):
    """`low` is over half the threshold where there is one, so that a sum over the workers would fire."""
    return [{series: steady(high)}, {series: steady(low)}, {series: recovered(high)}]


# The series that fire each alert, then those that must not. Both workers report each.
CASES = {
    "InterlockUnknownOutcome": gauge("unknown_oldest_seconds{}", 301, 299),
    "InterlockContradiction": [
        {"contradictions_total{}": "0x170 1x9"},
        {"contradictions_total{}": "0x10 1x169"},
    ],
    "InterlockRunsBlocked": [
        *gauge('runs{state="blocked"}', 1, 0),
        {'runs{state="waiting"}': steady(9)},
        {'runs{state="blocked"}': "0x170 1x9"},
    ],
    "InterlockApprovalWaiting": gauge("approval_oldest_seconds{}", 14_500, 14_000),
    "InterlockEffectPaused": gauge('effect_paused{effect="destructive"}', 1, 0),
    "InterlockRunsFailing": [ended(2, 10), ended(2, 30), ended(0.1, 0)],
    "InterlockRetryBudgetExhausted": [
        {'retry_budget_exhausted_total{effect="read_only",budget="tool"}': rising(1)},
        {'retry_budget_exhausted_total{effect="read_only",budget="tool"}': "0x175 50x4"},
    ],
    "InterlockTurnsRunAway": [
        histogram("run_turns", 'plan="refund",', le_2=80, le_16=80, le_32=100),
        histogram("run_turns", 'plan="refund",', le_2=0, le_16=0, le_32=100),
        histogram("run_turns", 'plan="refund",', le_2=0.08, le_16=0.08, le_32=0.1),
        histogram("run_turns", 'plan="refund",', le_0=80, le_2=100),
    ],
    "InterlockSpendJumped": [
        {'cost_usd_total{plan="refund"}': "0+0.1x1500 150+1x59"},
        {'cost_usd_total{plan="refund"}': "0+1x1560"},
        {'cost_usd_total{plan="refund"}': "0x1500 0+0.01x59"},
    ],
    "InterlockDown": [{"database_up{}": "1x100 stale"}, {"database_up{}": steady(0)}],
    "InterlockDatabaseUnreachable": [
        {"database_up{}": steady(0)},
        {"database_up{}": steady(1)},
        {"database_up{}": "1x179 0"},
    ],
    "InterlockCommitsSlow": [
        histogram("commit_seconds", le_0_1=90, le_1=90, le_5=100),
        histogram("commit_seconds", le_0_1=999, le_1=999, le_5=1000),
    ],
    "InterlockQueueStalled": gauge('queue_oldest_seconds{queue="default"}', 301, 299),
    "InterlockWebhooksBehind": gauge("webhooks_pending{}", 21, 19),
}


def promtool_test(alert, series, fires):
    minutes = 1560 if alert == "InterlockSpendJumped" else MINUTES
    firing = f'count(ALERTS{{alertname="{alert}", alertstate="firing"}})'
    return {
        "interval": "1m",
        "input_series": [
            {
                "series": "interlock_" + name.replace("{", f'{{job="interlock",instance="{n}",'),
                "values": values,
            }
            for name, values in series.items()
            for n in (1, 2)
        ],
        "promql_expr_test": [
            {"expr": firing, "eval_time": f"{minutes}m", "exp_samples": [{"value": 1}] if fires else []}
        ],
    }


@pytest.mark.slow
@pytest.mark.parametrize("alert", ALERTS)
def test_an_alert_fires_once_for_the_fleet_and_only_on_its_fault(alert, tmp_path):
    tests = [promtool_test(alert, series, fires=index == 0) for index, series in enumerate(CASES[alert])]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "one", "rules": [ALERTS[alert]]}]}))
    (tmp_path / "test.json").write_text(json.dumps({"rule_files": ["rules.json"], "tests": tests}))
    command = [need("promtool"), "test", "rules", tmp_path / "test.json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_points_to_its_own_entry_in_the_runbook():
    entries = re.findall(r"^## (Interlock\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert entries == list(ALERTS)
    for alert, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{alert.lower()}"
