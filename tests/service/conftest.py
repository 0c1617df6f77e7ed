from collections.abc import AsyncIterator

import pytest

from interlock import Scheduler
from interlock.config import Config
from interlock.service import Service, open_service
from tests.support.shop import Shop


@pytest.fixture
def shop() -> Shop:
    return Shop()


@pytest.fixture
def config() -> dict:
    return {}


@pytest.fixture
async def scheduler(database_url: str, shop: Shop, config: dict) -> AsyncIterator[Scheduler]:
    async with Scheduler(shop.tools, database_url=database_url, config=config, name="worker-1") as opened:
        yield opened
        shop.door.set()


@pytest.fixture
async def command(database_url: str) -> AsyncIterator[Service]:
    """As a passing command has it: the database, and neither tools nor a worker."""
    async with open_service(Config(), database_url=database_url) as service:
        yield service
