import os
import subprocess
import sys

from tests.support.manual import examples
from tests.support.programs import need


def test_the_examples_run(daemon):
    need("curl")
    environment = os.environ | {"INTERLOCK_URL": daemon.url, "INTERLOCK_TOKEN": daemon.token}
    [script], [code] = examples("http.md", "sh"), examples("http.md", "python")
    shell, python = (
        subprocess.check_output(command, env=environment, text=True)
        for command in (["sh", "-ec", script], [sys.executable, "-c", code])
    )
    assert '"state":"succeeded"' in shell and "Hello, world" in shell and "run_ended" in shell
    assert python == "Hello, world\nHello, again\n"
