import sys

import pytest

from tests.support.daemon import REPOSITORY


@pytest.fixture(autouse=True)
def _examples_imported_afresh():
    """An example reads INTERLOCK_HOME as it is imported, and each test has its own."""

    def forget():
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(REPOSITORY / "examples")):
                del sys.modules[name]

    forget()
    yield
    forget()
