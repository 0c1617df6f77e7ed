"""The containers' commands, files and build steps, run as plain processes: there is no container engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import pytest

from tests.support.chart import COMPOSE, EVERYTHING, ROOT, examples_in_the_manual, one, render
from tests.support.postgres import free_port
from tests.support.programs import need
from tests.support.waiting import until

pytestmark = pytest.mark.slow

TOKEN = "a-long-token-for-these-tests-only"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def container_of(pod, objects, app, known):
    """Do as the kubelet would, with `app` for /app, and the secrets and fields in `known`."""
    (container,) = pod["containers"]
    app.mkdir(exist_ok=True)
    volumes = {volume["name"]: volume for volume in pod.get("volumes", [])}
    for mount in container.get("volumeMounts", []):
        if "subPath" in mount:
            data = one(objects, "ConfigMap", volumes[mount["name"]]["configMap"]["name"])["data"]
            (app / Path(mount["mountPath"]).relative_to("/app")).write_text(data[mount["subPath"]])
    variables = {}
    for variable in container["env"]:
        if "value" in variable:
            variables[variable["name"]] = variable["value"].replace("/app", str(app))
        else:
            (source,) = variable["valueFrom"].values()
            variables[variable["name"]] = known[source.get("key") or source["fieldPath"]]
    command = [re.sub(r"\$\((\w+)\)", lambda match: variables[match[1]], word) for word in container["args"]]
    return command, variables


def run_to_its_end(command, variables, folder):
    variables = os.environ | variables | {"PATH": PATH}
    done = subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@asynccontextmanager
async def serving(command, variables, app):
    """Run a worker's command on a free loopback port, and end it as its container would be ended."""
    port = free_port()
    here = {"--host=0.0.0.0": "--host=127.0.0.1", "--port=8080": f"--port={port}"}
    assert here.keys() <= set(command)
    command = [here.get(word, word) for word in command]
    with subprocess.Popen(command, env=os.environ | variables | {"PATH": PATH}, cwd=app) as worker:
        try:
            async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http:

                async def ready():
                    assert worker.poll() is None
                    with suppress(aiohttp.ClientConnectionError):
                        return await status(http, "/readyz") == 200

                await until(ready)
                yield http, f"http://127.0.0.1:{port}"
            worker.terminate()
            assert worker.wait(60) == 0
        finally:
            worker.kill()


async def status(http, path):
    async with http.get(path) as reply:
        return reply.status


async def call(http, method, path, **options):
    async with http.request(method, path, headers={"Authorization": f"Bearer {TOKEN}"}, **options) as reply:
        assert reply.ok, await reply.text()
        return await reply.json()


async def assert_the_only_run_succeeds(http):
    (run,) = (await call(http, "GET", "/v1/runs"))["items"]

    async def state():
        state = (await call(http, "GET", f"/v1/runs/{run['id']}"))["state"]
        return None if state in ("queued", "running", "waiting") else state

    assert await until(state) == "succeeded"


def compose(*arguments, **variables):
    command = [need("docker-compose"), "--file", COMPOSE / "compose.yaml", *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.fixture
def services():
    done = compose("config", "--format=json", INTERLOCK_ADMIN_TOKEN=TOKEN)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


async def test_the_charts_migration_and_worker_serve_the_manuals_cron_job(database_url, tmp_path):
    objects = render(EVERYTHING)
    known = {"database-url": database_url, "admin-token": TOKEN, "metadata.name": "shop-interlock-7d9f-x2"}
    migration = one(objects, "Job", "shop-interlock-migrate")["spec"]["template"]["spec"]
    run_to_its_end(*container_of(migration, objects, tmp_path / "job", known), tmp_path / "job")

    pod = one(objects, "Deployment")["spec"]["template"]["spec"]
    async with serving(*container_of(pod, objects, tmp_path / "app", known), tmp_path / "app") as (http, url):
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert await status(http, pod["containers"][0][probe]["httpGet"]["path"]) == 200
        assert await status(http, "/metrics") == 401
        workers = (await call(http, "GET", "/v1/workers"))["items"]
        assert [(worker["name"], worker["state"]) for worker in workers] == [
            (known["metadata.name"], "active")
        ]

        client = {"INTERLOCK_URL": url, "INTERLOCK_TOKEN": TOKEN}
        run_to_its_end(["interlock", "plans", "submit", COMPOSE / "app/plan.yaml"], client, tmp_path)
        timed = examples_in_the_manual()[-1]["spec"]["jobTemplate"]["spec"]["template"]["spec"]
        known = {"token": TOKEN, "metadata.labels['batch.kubernetes.io/job-name']": "stocktake-29000000"}
        command, variables = container_of(timed, [], tmp_path / "cron", known)
        for _pod_of_one_job in range(2):
            run_to_its_end(command, variables | {"INTERLOCK_URL": url}, tmp_path / "cron")
        await assert_the_only_run_succeeds(http)


async def test_a_compose_worker_runs_the_plan_beside_it(services, database_url, tmp_path):
    worker = services["worker-1"]
    app = shutil.copytree(worker["volumes"][0]["source"], tmp_path / "app")
    variables = {name: value.replace("/app", str(app)) for name, value in worker["environment"].items()}
    async with serving(worker["command"], variables | {"INTERLOCK_DATABASE_URL": database_url}, app) as (
        http,
        url,
    ):
        assert await status(http, "/metrics") == 200
        client = {"INTERLOCK_URL": url, "INTERLOCK_TOKEN": TOKEN}
        run_to_its_end(["interlock", "plans", "submit", COMPOSE / "app/plan.yaml"], client, tmp_path)
        run_to_its_end(["interlock", "runs", "start", "stocktake"], client, tmp_path)
        await assert_the_only_run_succeeds(http)


def test_compose_mounts_what_exists_and_publishes_only_on_loopback(services):
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert all(Path(v["source"]).exists() for v in service["volumes"] if v["type"] == "bind")


def test_compose_refuses_to_start_without_a_token():
    done = compose("config")
    assert done.returncode != 0
    assert "INTERLOCK_ADMIN_TOKEN" in done.stderr


def test_prometheus_accepts_its_files_as_compose_mounts_them(services, tmp_path):
    for volume in services["prometheus"]["volumes"]:
        shutil.copy(volume["source"], tmp_path / Path(volume["target"]).name)
    report = run_to_its_end([need("promtool"), "check", "config", "prometheus.yml"], {}, tmp_path)
    assert "rules found" in report


def test_the_dockerfiles_build_steps_install_interlock_from_the_files_that_they_copy(tmp_path):
    source, venv = tmp_path / "source", tmp_path / "venv"
    source.mkdir()
    admitted = re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    variables = {"UV_PROJECT_ENVIRONMENT": str(venv), "UV_PYTHON": sys.executable, "UV": str(need("uv"))}
    for line in (ROOT / "Dockerfile").read_text().splitlines():
        if line.startswith("ARG EXTRAS="):
            variables["EXTRAS"] = line.split('"')[1]
        elif line.startswith("COPY ") and "--from" not in line:
            *names, target = line.split()[1:]
            assert set(names) <= set(admitted)
            subprocess.run(["cp", "-R", *names, source / target], cwd=ROOT, check=True)
        elif line.startswith("RUN uv "):
            run_to_its_end(["sh", "-c", line.replace("RUN uv", '"$UV"')], variables, source)
    shutil.rmtree(source)
    assert "serve" in run_to_its_end([venv / "bin/interlock", "--help"], {}, tmp_path)
    assert list(venv.glob("lib/*/site-packages/interlock_migrations/*.sql"))
