"""The Helm chart, rendered by the real Helm with no cluster."""

import json
import os
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

from tests.support.manual import examples
from tests.support.programs import need

ROOT = Path(__file__).resolve().parents[2]
CHART = ROOT / "helm" / "interlock"
COMPOSE = ROOT / "deploy" / "compose"

EVERYTHING = {
    "config": 'tools = ["tools.py"]\n[worker]\ndrain_timeout = "5m"\nconcurrency = 200\n',
    "files": {"tools.py": (COMPOSE / "app" / "tools.py").read_text()},
    "image": {"repository": "shop/interlock", "digest": "sha256:" + "0" * 64},
    "imagePullSecrets": [{"name": "pull"}],
    "queues": ["default", "refunds"],
    "autoscaling": {"enabled": True},
    "networkPolicy": {"enabled": True, "egress": [{"ports": [{"port": 5432}]}]},
    "serviceMonitor": {"enabled": True, "token": {"name": "scrape", "key": "token"}, "labels": {"a": "b"}},
    "prometheusRule": {"enabled": True},
    "dashboard": {"enabled": True},
    "env": [{"name": "REGION", "value": "north"}],
    "envFrom": [{"secretRef": {"name": "keys"}}],
    "volumes": [{"name": "ca", "secret": {"secretName": "ca"}}],
    "volumeMounts": [{"name": "ca", "mountPath": "/etc/ca"}],
    "podLabels": {"team": "payments"},
    "podAnnotations": {"note": "true"},
    "service": {"annotations": {"note": "true"}},
    "serviceAccountName": "tools",
    "nodeSelector": {"pool": "workers"},
    "tolerations": [{"key": "dedicated", "operator": "Exists"}],
}


def helm(*arguments: str | Path, values: dict) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [need("helm"), *arguments, "--values=-"],
        input=json.dumps(values),
        env=os.environ | {"KUBECONFIG": os.devnull},
        capture_output=True,
        text=True,
    )


def render(values: dict, release: str = "shop") -> list[dict]:
    done = helm("template", release, CHART, "--namespace=agents", values=values)
    assert done.returncode == 0, done.stderr
    return read_yaml(done.stdout)


def one(objects: list[dict], kind: str, name: str = "shop-interlock") -> dict:
    (found,) = (item for item in objects if (item["kind"], item["metadata"]["name"]) == (kind, name))
    return found


def read_yaml(text: str) -> list[dict]:
    return [document for document in YAML(typ="safe").load_all(text) if document]


def examples_in_the_manual() -> list[dict]:
    return [read_yaml(block)[0] for block in examples("kubernetes.md", "yaml")]
