"""A real Kubernetes API server accepts what the chart renders. There is no kubelet, so no pod runs."""

import json
import secrets
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from interlock_storage.embedded.watcher import wait_until
from tests.support.chart import EVERYTHING, examples_in_the_manual, one, render
from tests.support.postgres import free_port
from tests.support.programs import need

pytestmark = pytest.mark.slow

NAMESPACE = {
    "apiVersion": "v1",
    "kind": "Namespace",
    "metadata": {"name": "agents", "labels": {"pod-security.kubernetes.io/warn": "restricted"}},
}


def definition(kind):
    """The kind's name alone: the Prometheus operator's own schemas are not checked here."""
    plural = f"{kind.lower()}s"
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": anything}],
        },
    }


@contextmanager
def running(folder, program, *options):
    with (folder / f"{program}.log").open("w") as log:
        process = subprocess.Popen([need(program), *options], cwd=folder, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def dry_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    token, port = secrets.token_hex(), free_port()
    store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    (folder / "kubeconfig").touch()
    subprocess.run([need("openssl"), "genrsa", "-out", folder / "key.pem", "2048"], check=True)

    def kubectl(*arguments, objects=()):
        where = [f"--server=https://127.0.0.1:{port}", "--certificate-authority=apiserver.crt"]
        who = [f"--token={token}", "--kubeconfig=kubeconfig", "--cache-dir=cache"]
        items = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)})
        command = [need("kubectl"), *where, *who, *arguments]
        return subprocess.run(command, cwd=folder, input=items, capture_output=True, text=True)

    etcd = [f"--listen-client-urls={store}", f"--advertise-client-urls={store}", "--unsafe-no-fsync"]
    etcd += [f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"]
    etcd += [f"--initial-cluster=default={peers}"]
    api = [f"--etcd-servers={store}", f"--secure-port={port}", "--cert-dir=.", "--token-auth-file=tokens.csv"]
    api += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"]
    api += ["--service-account-key-file=key.pem", "--service-account-signing-key-file=key.pem"]
    api += ["--service-account-issuer=interlock-tests", "--service-cluster-ip-range=10.96.0.0/16"]
    with ExitStack() as stack:
        stack.enter_context(running(folder, "etcd", *etcd))
        server = stack.enter_context(running(folder, "kube-apiserver", *api))
        wait_until(lambda: server.poll() is not None or kubectl("get", "--raw=/readyz").returncode == 0, 150)
        made = kubectl(
            "create", "-f-", objects=[NAMESPACE, *map(definition, ["ServiceMonitor", "PrometheusRule"])]
        )
        assert made.returncode == 0, made.stderr + (folder / "kube-apiserver.log").read_text()[-2000:]
        assert kubectl("wait", "--for=condition=Established", "crd", "--all").returncode == 0
        strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "--namespace=agents"]
        yield lambda objects: kubectl("apply", "-f-", *strictly, objects=objects)


@pytest.mark.parametrize(
    ("values", "release"),
    [({}, "interlock"), (EVERYTHING, "shop"), (EVERYTHING, "x" * 53)],
    ids=["defaults", "everything", "longest-name"],
)
def test_the_chart_is_accepted_under_the_restricted_pod_standard(dry_run, values, release):
    objects = render(values, release)
    done = dry_run(objects)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("(server dry run)") == len(objects)


def test_the_manuals_examples_are_accepted(dry_run):
    values, _adapter_rules, cron_job = examples_in_the_manual()
    done = dry_run([*render(values), cron_job])
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"securityContext": {"allowPrivilegeEscalation": True}}, "PodSecurity"),
        ({"tolerations": [{"kee": "dedicated"}]}, "kee"),
    ],
)
def test_the_server_refuses_what_helm_lets_through(dry_run, values, named):
    done = dry_run([one(render(values), "Deployment")])
    assert done.returncode != 0
    assert named in done.stderr
