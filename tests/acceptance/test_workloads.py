"""Public workloads through real daemons, judged by a ledger that the scheduler never sees."""

import asyncio
import json
from collections import Counter
from pathlib import Path

import pytest

from interlock import Client
from tests.support.daemon import serving
from tests.support.shop import plan
from tests.support.workloads import workloads

pytestmark = pytest.mark.slow

CRITICAL_PATH = 3.0
CONFIG = f"""
tools = [{json.dumps(str(Path(__file__).with_name("ledger_tools.py")))}]
standing_approvals = [{{name = "all", tool = "write"}}]
"""


def call(kind, seconds, after, resources=(), arguments=None):
    args = {"seconds": seconds, "resources": list(resources), "arguments": arguments or {}}
    return {"tool": kind, "args": args, "after": after}


def ledger(folder):
    return [json.loads(line) for line in (folder / "ledger").read_text().splitlines()]


async def test_each_node_of_six_scientific_workflows_runs_once_and_after_its_parents(tmp_path, database_url):
    dags = [json.loads(path.read_text()) for path in sorted(workloads("dags").glob("*.json"))]
    assert len(dags) == 6
    with serving(tmp_path, database_url, config=CONFIG) as daemon:
        async with Client(daemon.url, daemon.token) as client:
            for dag in dags:
                scale = CRITICAL_PATH / dag["critical_path_seconds"]
                nodes = {n["id"]: call("read", n["seconds"] * scale, n["after"]) for n in dag["nodes"]}
                run = await client.start(await client.submit(plan(**nodes)))
                assert (await run.wait()).state == "succeeded"
                lines = [(mark, task) for mark, id, task, *_ in ledger(tmp_path) if id == run.id]
                assert sorted(lines) == sorted(
                    (f"{m} read", name) for m in ("begin", "end") for name in nodes
                )
                at = {line: place for place, line in enumerate(lines)}
                for name, node in nodes.items():
                    assert all(at["end read", parent] < at["begin read", name] for parent in node["after"])


async def test_two_workers_make_each_write_of_the_service_desks_once_and_alone(tmp_path, database_url):
    desks = [json.loads(workloads("toolcalls", f"{name}.json").read_text()) for name in ("retail", "airline")]
    tasks = [task["calls"] for desk in desks for task in desk["tasks"] if task["calls"]]
    plans = [
        {
            str(n): call(made["kind"], 0.1, [str(n - 1)][:n], made["resources"], made["arguments"])
            for n, made in enumerate(calls)
        }
        for calls in tasks
    ]
    with (
        serving(tmp_path, database_url, config=CONFIG, arguments=["--queue=0"], ready=False) as one,
        serving(tmp_path, database_url, config=CONFIG, arguments=["--queue=1"]) as two,
    ):
        one.wait_ready()
        async with Client(two.url, two.token) as client:
            stored = [await client.submit(plan(f"task {n}", **nodes)) for n, nodes in enumerate(plans)]
            runs = await asyncio.gather(*(client.start(p, queue=str(n % 2)) for n, p in enumerate(stored)))
            assert {view.state for view in await asyncio.gather(*(r.wait() for r in runs))} == {"succeeded"}
    wanted = [
        (run.id, name)
        for run, nodes in zip(runs, plans, strict=True)
        for name, node in nodes.items()
        if node["tool"] == "write"
    ]
    lines = ledger(tmp_path)
    assert sorted((run, task) for mark, run, task, *_ in lines if mark == "begin write") == sorted(wanted)
    assert (len(wanted), len({line[-1] for line in lines})) == (90 + 24, 2)
    busy, most = Counter(), Counter()
    for mark, _, _, resources, _ in lines:
        edge, kind = mark.split()
        for key in [kind, *(resources if kind == "write" else ())]:
            busy[key] += 1 if edge == "begin" else -1
            most[key] = max(most[key], busy[key])
    assert most.pop("read") > 1 and most.pop("write") > 1
    assert set(most.values()) == {1}
