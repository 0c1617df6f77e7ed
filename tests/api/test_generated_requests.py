import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.counter import counter, start

CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_specification(tmp_path, database_url):
    with counter(tmp_path, database_url) as daemon:
        runs = [start(daemon, name, "x")["id"] for name in ("echo", "refund", "ship", "listen")]
        # Real ids take the generated bodies past the 404.
        (tmp_path / "schemathesis.toml").write_text(
            f'[dictionaries.runs]\nvalues = {runs}\n[dictionaries.plans]\nvalues = ["echo", "listen@1"]\n'
            '[parameters]\n"path.id" = {dictionary = "runs", probability = 0.8}\n'
            '"path.plan" = {dictionary = "plans", probability = 0.5}\n'
        )
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{daemon.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {daemon.token}", "--checks", CHECKS),
            *("--seed=1", "--max-examples=12", "--phases=fuzzing", "--generation-database=none"),
            *("--suppress-health-check=all", "--request-timeout=60", "--no-color"),
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]
        # The requests got past the token and the ids, since they changed a run.
        assert daemon.request("GET", f"/v1/runs/{runs[-1]}").json.get("state") != "waiting"
        assert not [entry for entry in daemon.logged() if entry["level"] == "error"]
