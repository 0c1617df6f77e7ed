import os
import re
import subprocess
import sys

from interlock.api.openapi import route_table
from tests.support.daemon import REPOSITORY
from tests.support.programs import need

PAGE = (REPOSITORY / "docs/http.md").read_text()


def test_the_page_lists_every_route():
    assert f"-->\n\n{route_table()}\n\n" in PAGE, "paste the output of `python -m interlock.api.openapi`"


def test_the_examples_run(daemon):
    need("curl")
    environment = os.environ | {"INTERLOCK_URL": daemon.url, "INTERLOCK_TOKEN": daemon.token}
    shell, python = (
        subprocess.check_output(
            [*program, re.search(rf"```{language}\n(.*?)```", PAGE, re.S)[1]], env=environment, text=True
        )
        for language, program in (("sh", ["sh", "-ec"]), ("python", [sys.executable, "-c"]))
    )
    assert '"state":"succeeded"' in shell and "Hello, world" in shell and "run_ended" in shell
    assert python == "Hello, world\nHello, again\n"
