"""Two builders, which stand in for coding agents, their tests and a release log."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from interlock import Context, tool

HOME = Path(os.environ.get("INTERLOCK_HOME") or platformdirs.user_data_path("interlock")).expanduser()
ONE_BUILD = {"turns": 1, "tokens": 0, "usd": 0.10}


@dataclass
class Contract:
    revision: int
    fields: list[str]


@dataclass
class Candidate:
    contract: Contract  # that it was built on
    fields: list[str]  # that it handles


@tool(effect="read_only")
def read_contract() -> Contract:
    return Contract(1, ["id", "name"])


@tool(effect="read_only", max_cost=ONE_BUILD)
def build_client(ctx: Context, contract: Contract) -> Candidate:
    ctx.charge(**ONE_BUILD)
    return Candidate(contract, contract.fields)


@tool(effect="read_only", max_cost=ONE_BUILD)
def build_api(ctx: Context, contract: Contract, scenario: str) -> Candidate:
    ctx.charge(**ONE_BUILD)
    if scenario == "changed":  # the contract moved on while this lane was at work
        contract = Contract(contract.revision + 1, [*contract.fields, "phone"])
    forgets = scenario == "budget" or (scenario == "repair" and not ctx.feedback)
    return Candidate(contract, contract.fields[:-1] if forgets else contract.fields)


@tool(effect="read_only")
def run_tests(candidate: Candidate) -> dict[str, bool | str]:
    missing = [field for field in candidate.contract.fields if field not in candidate.fields]
    return {"passed": not missing, "reason": f"it lacks {', '.join(missing)}" if missing else ""}


@tool(effect="destructive", resources=["releases"])
def release(client: Candidate, api: Candidate) -> dict[str, int]:
    entry = {"client": client.contract.revision, "api": api.contract.revision}
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / "contract-join-releases.jsonl").open("a") as log:
        print(json.dumps(entry), file=log)
    return entry
