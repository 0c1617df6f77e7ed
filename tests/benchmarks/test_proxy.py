"""The proxy that stands between a worker and Postgres."""

import asyncio

import asyncpg
import pytest

from benchmarks.postgres import connected, round_trip
from benchmarks.proxy import Proxy
from interlock import Unreachable
from tests.support.waiting import until


async def test_a_round_trip_takes_at_least_the_delay_and_large_replies_come_whole(database_url):
    with Proxy(database_url) as proxy:
        async with connected(proxy.url) as connection:
            proxy.delay = 0.05
            assert await round_trip(connection, "SELECT 1", 3) >= 0.05
            assert await connection.fetchval("SELECT repeat('ab', 2000000)") == "ab" * 2_000_000


async def test_a_statement_can_commit_and_lose_its_reply(database_url):
    with Proxy(database_url) as proxy:
        async with connected(proxy.url) as through, connected(database_url) as direct:
            proxy.hold(replies_only=True)
            creating = asyncio.create_task(through.execute("CREATE TABLE made ()"))
            await until(lambda: direct.fetchval("SELECT to_regclass('made')::text"))
            proxy.cut()
            with pytest.raises((asyncpg.PostgresConnectionError, OSError)):
                await creating


async def test_an_outage_lasts_until_it_is_mended(shared_postgres):
    on_its_socket = (
        f"postgresql://interlock@/postgres?host={shared_postgres.sockets}&port={shared_postgres.port}"
    )
    with Proxy(on_its_socket) as proxy:
        proxy.cut(refuse=True)
        with pytest.raises(Unreachable):
            async with connected(proxy.url):
                pass
        proxy.mend()
        async with connected(proxy.url) as connection:
            assert await connection.fetchval("SELECT 7") == 7
