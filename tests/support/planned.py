"""The public workloads' graphs as plans."""

import json
from typing import Any

from tests.support.workloads import workloads

PLANNED = ("nestful", "taskbench", "worfbench")
DAGS = ("1000genome", "rnaseq", "cycles", "seismology", "epigenomics", "montage")


def planned_graphs(name: str) -> list[dict[str, Any]]:
    """Each has `id`, `nodes`, `edges` and `defects`."""
    return json.loads(workloads("planned", f"{name}.json").read_bytes())["graphs"]


def planned_text(graph: dict[str, Any], tool: str | None = None) -> str:
    """A plan as JSON text, since only text can repeat a name. Each node calls `tool`, or is a value."""
    bodies = ({"tool": tool, "args": {"name": n}} if tool else {"value": n} for n in graph["nodes"])
    nodes = ",\n".join(
        f"{json.dumps(n)}: {json.dumps(b)}" for n, b in zip(graph["nodes"], bodies, strict=True)
    )
    flow = "\n".join(f"{before} -> {after}" for before, after in graph["edges"])
    return f'{{"plan": "planned", "flow": {json.dumps(flow)}, "nodes": {{\n{nodes}\n}}}}'


def dag(name: str) -> dict[str, Any]:
    """It has `nodes`, each with `id`, `seconds` and `after`, and `critical_path_seconds`."""
    return json.loads(workloads("dags", f"{name}.json").read_bytes())


def dag_plan(graph: dict[str, Any], tool: str, critical_path: float) -> dict[str, Any]:
    """Each node calls `tool(name, seconds)`, with its time scaled to that critical path."""
    scale = critical_path / graph["critical_path_seconds"]
    nodes = {
        node["id"]: {
            "tool": tool,
            "args": {"name": node["id"], "seconds": node["seconds"] * scale},
            "after": node["after"],
        }
        for node in graph["nodes"]
    }
    return {"plan": "dag", "nodes": nodes, "output": True}
