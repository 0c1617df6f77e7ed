"""A real Prometheus scrapes two real workers, and answers the dashboard's queries."""

import asyncio
import json
import math
import subprocess
from contextlib import asynccontextmanager, suppress

import aiohttp
import pytest

from tests.support.bank import CONFIG
from tests.support.branch import in_a_row, reaches
from tests.support.chart import CHART
from tests.support.postgres import free_port
from tests.support.programs import need
from tests.support.waiting import until

pytestmark = pytest.mark.slow

VARIABLES = {"$namespace": "shop", "$job": ".*", "$plan": ".*", "$__rate_interval": "5m", "$__range": "5m"}
WITH_A_MODEL = f"""{CONFIG}
[server]
public_metrics = true

[models.default]
provider = "scripted"
script = "script.py:reply"
price = {{input = 1000, output = 1000}}
"""
SCRIPT = """
def reply(request):
    return "bad" if [message["text"] for message in request["messages"]] == ["Advise."] else "good"
"""
ADVICE = {
    "plan": "advice",
    "nodes": {
        "ask": {
            "agent": {"model": "default", "prompt": "Advise.", "max_turns": 3, "max_tokens": 50_000},
            "verify": 'output == "good"',
            "repairs": 1,
        }
    },
}
CONFLICT = {"plan": "conflict", "nodes": {"join": {"value": 1, "require": "input == 1"}}}
QUESTION = {"plan": "question", "nodes": {"sign": {"approval": {"subject": "the contract"}}}}


def panels(parent):
    for panel in parent.get("panels", []):
        yield panel
        yield from panels(panel)


def dashboard_queries():
    dashboard = json.loads((CHART / "files" / "dashboard.json").read_text())
    queries = [target["expr"] for panel in panels(dashboard) for target in panel.get("targets", [])]
    for name, value in VARIABLES.items():
        queries = [query.replace(name, value) for query in queries]
    return queries


@asynccontextmanager
async def prometheus(folder, workers):
    """Gives a function from a query to its values, by their labels."""
    targets = [{"targets": [w.url.removeprefix("http://") for w in workers], "labels": {"namespace": "shop"}}]
    job = {"job_name": "interlock", "scrape_interval": "1s", "static_configs": targets}
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    address = f"127.0.0.1:{free_port()}"
    # Both paths are given, since Debian's build defaults to the system's own.
    paths = [f"--config.file={folder / 'prometheus.yml'}", f"--storage.tsdb.path={folder / 'samples'}"]
    with subprocess.Popen([need("prometheus"), *paths, f"--web.listen-address={address}"]) as process:
        try:
            async with aiohttp.ClientSession(f"http://{address}", raise_for_status=True) as http:

                async def ask(query):
                    async with http.get("/api/v1/query", params={"query": query}) as reply:
                        found = (await reply.json())["data"]["result"]
                    values = {" ".join(each["metric"].values()): float(each["value"][1]) for each in found}
                    return {labels: value for labels, value in values.items() if not math.isnan(value)}

                async def scrapes_all():
                    with suppress(aiohttp.ClientError):
                        return await ask("sum(up)") == {"": len(workers)}

                await until(scrapes_all)
                yield ask
        finally:
            process.kill()


async def one_round(branch, worker, order):
    """Something for each counter: a repair, a refused join, an unknown outcome, and retries that run out."""
    client, bank = branch.client(worker), branch.bank
    bank.stall(f"{order}/charge", applied=True).drop()
    for _ in range(2):
        bank.stall(f"{order}/look").drop()
    flaky = in_a_row("look")
    flaky["nodes"]["look"]["attempts"] = 2
    endings = [
        (await branch.start(worker, "charge", order), "succeeded"),
        (await client.start(await client.submit(ADVICE)), "succeeded"),
        (await client.start(await client.submit(CONFLICT), 2), "failed"),
        (await client.start(await client.submit(flaky), {"order": order, "account": order}), "failed"),
    ]
    for run, ending in endings:
        await reaches(run, ending)


async def test_every_query_has_data_and_the_fleets_figures_count_each_thing_once(branch, bank):
    (branch.folder / "script.py").write_text(SCRIPT)
    workers = branch.workers("one", "two", config=WITH_A_MODEL, concurrency=50)
    client, queries, rounds = branch.client(workers[0]), dashboard_queries(), 0
    await client.start(await client.submit(QUESTION))
    bank.stall("doubt/charge").drop()
    await reaches(await branch.start(workers[1], "blind_charge", "doubt"), "blocked")

    async with prometheus(branch.folder, workers) as ask:
        silent = list(queries)

        async def all_answer():
            nonlocal rounds
            await asyncio.gather(
                *(one_round(branch, w, f"order-{rounds + n}") for n, w in enumerate(workers))
            )
            rounds += len(workers)
            silent[:] = [query for query in silent if not await ask(query.removesuffix(" or vector(0)"))]
            return not silent

        with suppress(AssertionError):
            await until(all_answer)
        assert silent == []

        def the(*words):
            return next(query for query in queries if all(word in query for word in words))

        figures = {
            the("max(interlock_unknown_open"): {"": 1},
            the("max(interlock_approvals_open"): {"": 1},
            the("max(interlock_runs{", "blocked"): {"": 1},
            the("max(interlock_workers{", "active"): {"": 2},
            the("interlock_locks"): {"frozen": 1, "held": 0, "waiting": 0},
            the("interlock_worker_concurrency"): {"": 100},
            "count(sum by (instance) (interlock_runs_ended_total))": {"": 2},
            "sum by (state) (interlock_runs_ended_total)": {"succeeded": 2 * rounds, "failed": 2 * rounds},
        }
        shown = {}

        async def are_right():
            shown.update({query: await ask(query) for query in figures})
            return shown == figures

        with suppress(AssertionError):
            await until(are_right)
        assert shown == figures
