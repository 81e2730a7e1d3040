"""The files in deploy/, as data."""

import json
from pathlib import Path

import yaml

DEPLOY = Path(__file__).parent.parent / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/streamtm.json").read_text())
MANIFESTS = [
    manifest
    for name in yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())["resources"]
    for manifest in yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_text())
]
