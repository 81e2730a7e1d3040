"""What can be checked of deploy/ without a container engine, a cluster or Grafana."""

import json
import re
import shutil
import subprocess
import sys

import kubernetes_validate
import pytest
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard

from streamtm.cli.serve import serve
from streamtm.cli.watch import watch
from tests.deployment import DASHBOARD, DEPLOY, MANIFESTS
from tests.programs import program


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, cwd=DEPLOY)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_promtool_passes_the_configuration_and_a_unit_test_of_every_alert():
    run(program("promtool"), "check", "config", "prometheus/prometheus.yml")
    run(program("promtool"), "test", "rules", "prometheus/alerts.test.yml")
    alerts, tests = ((DEPLOY / "prometheus" / name).read_text() for name in ("alerts.yml", "alerts.test.yml"))
    assert set(re.findall(r"- alert: (\w+)", alerts)) == set(re.findall(r"- alertname: (\w+)", tests))


def test_the_compose_file_fits_its_schema():
    run(sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec", "compose.yaml")


def test_compose_reads_the_file_and_finds_every_port_on_loopback():
    compose = ["docker", "compose"]
    if not shutil.which("docker") or subprocess.run([*compose, "version"], capture_output=True).returncode:
        compose = [program(DEPLOY.parent / ".tools/compose/bin/docker-compose")]
    services = json.loads(run(*compose, "-f", "compose.yaml", "config", "--format", "json"))["services"].values()
    assert {port.get("host_ip") for service in services for port in service.get("ports", [])} == {"127.0.0.1"}
    paths = [
        f"{service['build']['context']}/{service['build']['dockerfile']}" for service in services if "build" in service
    ]
    paths += [one["source"] for service in services for one in service.get("volumes", []) if one["type"] == "bind"]
    assert len(paths) == 6
    assert [path for path in paths if not (DEPLOY / path).exists()] == []


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda manifest: manifest["kind"])
def test_a_manifest_fits_the_schema_of_kubernetes(manifest):
    kubernetes_validate.validate(manifest, kubernetes_validate.latest_version(), strict=True)


def test_the_manifests_and_the_image_set_only_variables_that_are_read():
    text = json.dumps(MANIFESTS) + (DEPLOY / "Dockerfile").read_text()
    read = {option.envvar for command in (serve, watch) for option in command.params}
    assert {"STREAMTM_WORKER_ID", "STREAMTM_METRICS"} <= set(re.findall(r"STREAMTM_\w+", text)) <= read


def test_the_dashboard_has_only_fields_that_grafanas_own_classes_know():
    def lost(ours, theirs):
        if isinstance(ours, dict):
            return [name for key in ours for name in (lost(ours[key], theirs[key]) if key in theirs else [key])]
        return [name for pair in zip(ours, theirs, strict=True) for name in lost(*pair)] if type(ours) is list else []

    register_default_plugins()
    read_back = json.loads(JSONEncoder().encode(Dashboard.from_json(DASHBOARD)))
    # The Prometheus data source adds these to an annotation.
    assert lost(DASHBOARD, read_back) == ["step", "titleFormat", "textFormat", "tagKeys"]
