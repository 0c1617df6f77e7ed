import pytest

from tests.support.bank import Bank
from tests.support.branch import Branch


@pytest.fixture
def bank():
    with Bank() as opened:
        yield opened


@pytest.fixture
async def branch(tmp_path, database_url, bank):
    with Branch(tmp_path, database_url, bank) as opened:
        yield opened
        await opened.close_clients()
