"""Agents against real peers: a model served by llama.cpp, the MCP filesystem server, and Prometheus."""

import asyncio
import base64
import json
import random
import re
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager

import pytest

from interlock import Client, Scheduler
from tests.support.daemon import serving
from tests.support.llama import llama  # noqa: F401
from tests.support.programs import need
from tests.support.waiting import until
from tests.support.workloads import workloads

COLOUR = {"type": "object", "required": ["colour"], "properties": {"colour": {"enum": ["red", "green"]}}}
HARD_TO_COUNT = {
    "English": "My order arrived broken, and I would like my money back as soon as possible. " * 4,
    "Finnish": "Tilaukseni saapui rikkoutuneena ja haluaisin rahani takaisin mahdollisimman nopeasti. " * 4,
    "Chinese": "我的订单到货时已经损坏。" * 6,
    "base64": base64.b64encode(random.Random(1).randbytes(300)).decode(),
    "DNA": "".join(random.Random(1).choices("ACGT", k=500)),
    "numbers": " ".join(map(str, range(1000, 1050))),
}

EPISODE = {
    "plan": "airline",
    "nodes": {"talk": {"agent": {"prompt": "${{ input.turns }}", "tools": ["look_up"], "max_turns": 30}}},
}
REPLAYER = """
from interlock import tool

@tool(effect="read_only")
async def look_up() -> str:
    return "found"

def reply(request):
    turn = 1 + sum(message["role"] == "assistant" for message in request["messages"])
    return {"calls": [{"tool": "look_up"}]} if turn < int(request["messages"][0]["text"]) else "Done."
"""
CONFIG = """
tools = ["replayer.py"]
server.public_metrics = true
models.default = {provider = "scripted", script = "replayer.py:reply"}
"""


async def assert_estimates_cover_counts(run, *turns):
    for path in turns:
        turn = await run.task(path)
        assert turn.args["input_tokens"] >= turn.output["input_tokens"], turn.args["messages"]


@pytest.mark.slow
async def test_a_real_model_reads_a_file_through_mcp_and_tokens_match_its_own_count(
    llama,  # noqa: F811
    database_url,
    tmp_path,
):
    (note := tmp_path / "note.txt").write_text("The door is green.")
    files = {"command": [str(need("mcp-server-filesystem")), str(tmp_path)], "trust_annotations": True}
    config = {"models": {"default": llama.settings(price={"input": 1, "output": 2})}, "mcp": {"files": files}}
    read = {"tool": "files.read_multiple_files", "args": {"paths": [str(note)]}}
    agent = {"prompt": "Read the note. What colour is the door?", "tools": [read], "max_turns": 3}
    plan = {"plan": "door", "budget": {"usd": 0.01}, "nodes": {"ask": {"agent": agent, "contract": COLOUR}}}
    before = llama.tokens()
    async with Scheduler(config=config, database_url=database_url) as scheduler:
        run = await scheduler.start(await scheduler.submit(plan))
        result = await run.wait()
        assert result.state == "succeeded", result.reason
        assert "The door is green." in (await run.task("ask/model[2]")).args["messages"][0]["text"]
        await assert_estimates_cover_counts(run, "ask/model[1]", "ask/model[2]")
    heard, said = (now - then for now, then in zip(llama.tokens(), before, strict=True))
    assert result.output["ask"]["colour"] in ("red", "green")
    assert (result.usage.turns, result.usage.tokens) == (2, heard + said)
    assert result.usage.usd == pytest.approx((heard + 2 * said) / 1e6)


@pytest.mark.slow
async def test_what_is_reserved_for_a_prompt_covers_what_a_real_model_counts(llama, database_url):  # noqa: F811
    config = {"models": {"default": llama.settings(max_output_tokens=1)}}
    plan = {"plan": "count", "nodes": {"ask": {"agent": {"prompt": "${{ input.text }}", "max_turns": 1}}}}
    async with Scheduler(config=config, database_url=database_url) as scheduler:
        stored = await scheduler.submit(plan)
        for text in ("Hi", *HARD_TO_COUNT.values()):
            run = await scheduler.start(stored, {"text": text})
            await run.wait()
            await assert_estimates_cover_counts(run, "ask/model[1]")


@contextmanager
def prometheus(folder, target):
    """Gives a function from a query to its one value, or None."""
    scrape = {"job_name": "interlock", "scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
    (folder / "prometheus.yaml").write_text(json.dumps({"scrape_configs": [scrape]}))
    command = [need("prometheus"), "--config.file=prometheus.yaml", "--web.listen-address=127.0.0.1:0"]
    log, direct = folder / "prometheus.log", urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query(text):
        assert server.poll() is None, log.read_text()
        found = re.search(r'"Listening on" address=(\S+)', said := log.read_text())
        if not found or "ready to receive web requests" not in said:
            return None
        with direct.open(f"http://{found[1]}/api/v1/query?query={urllib.parse.quote(text)}") as reply:
            return next((float(one["value"][1]) for one in json.load(reply)["data"]["result"]), None)

    command.append(f"--storage.tsdb.path={folder / 'data'}")
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as server,
    ):
        try:
            yield query
        finally:
            server.kill()


async def replay_episodes(scheduler):
    """Only the number of turns in each episode is replayed. Gives the spread of turns in `stats`."""
    episodes = json.loads(workloads("toolcalls", "turns.json").read_text())["episodes"]
    plan = await scheduler.submit(EPISODE)
    runs = [await scheduler.start(plan, {"turns": episode["assistant_turns"]}) for episode in episodes]
    results = await asyncio.gather(*(run.wait() for run in runs))
    assert [result.usage.turns for result in results] == [episode["assistant_turns"] for episode in episodes]
    [group] = (await scheduler.reports.stats())["groups"]
    assert group["states"] == {"succeeded": 100}
    return group["turns"]


async def test_a_hundred_real_episodes_give_their_published_median_and_tail(database_url, tmp_path):
    (tmp_path / "replayer.py").write_text(REPLAYER)
    (tmp_path / "interlock.toml").write_text(CONFIG)
    async with Scheduler(config=tmp_path / "interlock.toml", database_url=database_url) as scheduler:
        turns = await replay_episodes(scheduler)
        assert (turns["p50"], turns["p95"], turns["ratio"]) == (11, 20, pytest.approx(20 / 11, abs=0.01))
        assert (await scheduler.run(turns["tail"][0]["run"]).get()).input == {"turns": 30}


@pytest.mark.slow
async def test_prometheus_finds_the_same_median_and_tail_within_a_turn(database_url, tmp_path):
    (tmp_path / "replayer.py").write_text(REPLAYER)
    with (
        serving(tmp_path, database_url, config=CONFIG) as daemon,
        prometheus(tmp_path, daemon.url.removeprefix("http://")) as query,
    ):
        async with Client(daemon.url, daemon.token) as client:
            await replay_episodes(client)
        await until(lambda: query('interlock_run_turns_count{plan="airline"}') == 100)
        p50, p95 = (
            query(f'histogram_quantile({share}, sum by (le) (interlock_run_turns_bucket{{plan="airline"}}))')
            for share in (0.5, 0.95)
        )
    assert (p50, p95) == pytest.approx((11, 20), abs=1)
