import asyncio
import socket
import subprocess
import sys

import pytest

import interlock
from interlock import InterlockError, InvalidInput, Plan, Scheduler, Unreachable, tool
from interlock.config import config_from
from interlock.service import open_database
from tests.support.manual import examples, printed_by
from tests.support.shop import LOOK, Shop, plan


def test_the_manuals_example_prints_what_it_says_on_an_embedded_database(tmp_path):
    [code] = examples("python.md", "python")
    (tmp_path / "example.py").write_text(code)
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.splitlines(), done.stderr) == (printed_by(code), "")


def test_every_public_name_exists_and_importing_the_package_loads_none():
    assert all(getattr(interlock, name).__name__ == name for name in interlock.__all__)
    code = "import sys, interlock; sys.exit(any(name.startswith('interlock.') for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_a_plan_a_mapping_and_a_path_are_the_same_version(database_url, tmp_path):
    (path := tmp_path / "plan.yaml").write_text("plan: shop\nnodes:\n  a: {value: 1}\n")
    async with Scheduler(database_url=database_url) as scheduler:
        forms = (Plan.load(path), plan(a={"value": 1}), path, str(path))
        assert [(await scheduler.submit(form)).version for form in forms] == [1] * 4


async def test_a_tool_that_raises_hangs_or_returns_rubbish_fails_only_its_own_run(database_url):
    @tool(effect="read_only", timeout="20ms")
    async def misbehave(how: str) -> object:
        if how == "raise":
            raise ValueError("bad\0byte")
        return await asyncio.Event().wait() if how == "hang" else object()

    async with Scheduler([misbehave, *Shop().tools], database_url=database_url) as scheduler:
        await scheduler.submit(plan(a={"tool": "misbehave", "args": {"how": "${{ input }}"}, "attempts": 1}))
        runs = [await scheduler.start("shop", how) for how in ("raise", "hang", "rubbish")]
        runs.append(await scheduler.start(await scheduler.submit(LOOK), {"order": "1"}))
        assert [(await run.wait()).state for run in runs] == ["failed", "failed", "failed", "succeeded"]


async def test_a_bad_set_up_gets_one_clear_line(tmp_path):
    with pytest.raises(InvalidInput, match='Did you mean "concurrency"'):
        Scheduler(config={"worker": {"concurency": 1}})
    with pytest.raises(InterlockError, match="async with"):
        await Scheduler().start("shop")
    (module := tmp_path / "broken_tools.py").write_text("import interlock\n1 / 0\n")
    with pytest.raises(InvalidInput, match=r"broken_tools.py:2"):
        await Scheduler(config={"tools": [str(module)]}).__aenter__()
    with pytest.raises(InvalidInput, match="must look like"):
        await Scheduler(database_url="mysql://x").__aenter__()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Unreachable) as raised:
            await Scheduler(
                database_url=f"postgresql://u:hunter2@127.0.0.1:{deaf.getsockname()[1]}/x"
            ).__aenter__()
    assert "hunter2" not in str(raised.value) and "\n" not in str(raised.value)


async def test_the_password_is_read_again_for_each_connection(tmp_path):
    (secret := tmp_path / "password").write_text("old")
    config = config_from({"database": {"password": {"file": str(secret)}}})
    async with open_database(config, "postgresql://app:stale@one,two/db?sslmode=require") as url:
        secret.write_text("n@w/")
        assert url() == "postgresql://app:n%40w%2F@one,two/db?sslmode=require"


async def test_a_waiter_is_told_when_its_scheduler_stops(database_url):
    async with Scheduler(database_url=database_url, queues=["other"]) as scheduler:
        run = await scheduler.start(await scheduler.submit(plan(a={"value": 1})))
        waiter = asyncio.create_task(run.wait())
        await run.get()
    with pytest.raises(Unreachable, match="stopped"):
        await waiter
