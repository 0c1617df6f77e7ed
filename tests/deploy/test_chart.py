"""What the chart renders, and what it refuses."""

import json

import pytest

from interlock.config import config_from
from tests.support.chart import CHART, EVERYTHING, helm, one, render

pytestmark = pytest.mark.slow


def pod_of(values):
    return one(render(values), "Deployment")["spec"]["template"]


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["defaults", "everything"])
def test_it_passes_lint(values):
    done = helm("lint", "--strict", CHART, values=values)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("drain", [None, 600, 90.5, "250ms", "45 s", "5m", "1.5h", "1d"])
def test_the_grace_period_follows_the_drain_as_interlock_reads_it(drain):
    table = {} if drain is None else {"drain_timeout": drain}
    text = "[worker]\n" + "".join(f"{key} = {json.dumps(value)}" for key, value in table.items())
    worker = config_from({"worker": table}).worker
    pod = pod_of({"config": text})["spec"]
    pause = pod["containers"][0]["lifecycle"]["preStop"]["sleep"]["seconds"]
    spare = pod["terminationGracePeriodSeconds"] - pause - worker.drain_timeout - worker.grace
    assert 20 <= spare < 21


@pytest.mark.parametrize("table", [{}, {"max_stall": 600}])
def test_liveness_outlasts_a_stall_that_the_worker_tolerates(table):
    text = "[worker]\n" + "".join(f"{key} = {value}" for key, value in table.items())
    probe = pod_of({"config": text})["spec"]["containers"][0]["livenessProbe"]
    patience = probe["periodSeconds"] * (probe["failureThreshold"] - 1)
    assert patience > config_from({"worker": table}).worker.max_stall


def test_files_are_mounted_as_written_and_a_change_rolls_the_workers():
    values = {"config": "# {{ .Release.Name }}: née\n\n[worker]\nconcurrency = 7", "files": {"a.py": "  x\n"}}
    data = one(render(values), "ConfigMap")["data"]
    assert data == {"interlock.toml": values["config"], "a.py": "  x\n"}
    versions = [values, values | {"config": ""}, values | {"files": {"a.py": "y"}}]
    assert len({pod_of(version)["metadata"]["annotations"]["checksum/config"] for version in versions}) == 3


def test_the_service_and_the_budget_select_workers_and_not_the_migration():
    objects = render(EVERYTHING)
    worker = one(objects, "Deployment")["spec"]["template"]["metadata"]["labels"]
    migration = one(objects, "Job", "shop-interlock-migrate")["spec"]["template"]["metadata"]["labels"]
    budget = one(objects, "PodDisruptionBudget")["spec"]["selector"]["matchLabels"]
    for selector in (one(objects, "Service")["spec"]["selector"], budget):
        assert selector.items() <= worker.items()
        assert not selector.items() <= migration.items()
    monitor = one(objects, "ServiceMonitor")["spec"]["selector"]["matchLabels"]
    assert monitor.items() <= one(objects, "Service")["metadata"]["labels"].items()


def test_the_migration_needs_nothing_that_is_installed_after_it():
    objects = render({})
    job = one(objects, "Job", "shop-interlock-migrate")
    (name,) = (v["configMap"]["name"] for v in job["spec"]["template"]["spec"]["volumes"] if "configMap" in v)
    first, then = one(objects, "ConfigMap", name)["metadata"]["annotations"], job["metadata"]["annotations"]
    assert first["helm.sh/hook"] == then["helm.sh/hook"]
    assert int(first["helm.sh/hook-weight"]) < int(then["helm.sh/hook-weight"])


def test_an_upgrade_leaves_the_number_of_workers_to_the_autoscaler():
    assert "replicas" not in one(render(EVERYTHING), "Deployment")["spec"]


def test_a_network_policy_with_no_peers_admits_no_one():
    policy = one(render({"networkPolicy": {"enabled": True, "from": []}}), "NetworkPolicy")["spec"]
    assert policy["policyTypes"] == ["Ingress"]
    assert "ingress" not in policy


def test_alerts_watch_only_their_own_release():
    for group in one(render(EVERYTHING), "PrometheusRule")["spec"]["groups"]:
        for rule in group["rules"]:
            own = rule["expr"].count('{job="shop-interlock", namespace="agents"')
            assert own == rule["expr"].count("interlock_") > 0


def test_the_dashboard_is_shipped_unchanged():
    shipped = one(render(EVERYTHING), "ConfigMap", "shop-interlock-dashboard")["data"]["interlock.json"]
    assert shipped == (CHART / "files/dashboard.json").read_text()


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replica": 3}, "replica"),
        ({"autoscaling": {"maxReplica": 3}}, "maxReplica"),
        ({"autoscaling": {"enabled": True, "minReplicas": 11}}, "autoscaling.minReplicas"),
        ({"databaseUrl": "postgresql://db/interlock"}, "databaseUrl"),
        ({"config": "[worker"}, "not valid TOML"),
        ({"config": '[worker]\ndrain_timeout = "soon"'}, "worker.drain_timeout"),
        ({"files": {"interlock.toml": ""}}, "interlock.toml"),
        ({"serviceMonitor": {"enabled": True}}, "public_metrics"),
    ],
)
def test_bad_values_are_refused_by_name(values, named):
    done = helm("template", "shop", CHART, values=values)
    assert done.returncode != 0
    assert named in done.stderr
