"""The tutorial, typed into a real shell."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.support.manual import Block, blocks

RUN = "[0-9a-v]{24}"
IDS = {"RUN": RUN, "APPROVAL": f"{RUN}-[0-9]+"}


def typed(block: Block) -> str:
    if block.file:
        return f"printf '%s\\n' {shlex.quote(block.text)} >>{block.file}\n"
    if block.language == "text":
        return "".join(f'grep -qF {shlex.quote(line)} "$SAID"\n' for line in block.text.splitlines())
    assert block.language == "sh", f"{block} is neither a file, commands nor their output"
    script = re.sub(r"^(.*?) +# exits with (\d+)$", r"s=0; \1 || s=$?; [ $s = \2 ]", block.text, flags=re.M)
    return re.sub("|".join(IDS), lambda word: f"$(grep -owE '{IDS[word[0]]}' \"$SAID\" | tail -n 1)", script)


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_tutorial_works_as_typed(tmp_path):
    # The real bin/interlock may install packages, under the other tests.
    (program := tmp_path / "clone/bin/interlock").parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m interlock "$@"\n')
    program.chmod(0o755)
    (script := tmp_path / "typed.sh").write_text("".join(map(typed, blocks("tutorial.md"))))
    with (said := tmp_path / "said").open("a") as screen:
        done = subprocess.run(
            ["sh", "-e", script],
            cwd=tmp_path / "clone",
            env=os.environ | {"SAID": str(said)},
            stdin=subprocess.DEVNULL,
            stdout=screen,
            stderr=screen,
        )
    assert done.returncode == 0, said.read_text()
