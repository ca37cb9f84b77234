"""Each test module gets a fresh project for each client."""

import json
import subprocess

import pytest
from clients import CLIENTS, MODULES
from project import Project


def version(package):
    manifest = MODULES / package / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None


@pytest.fixture(scope="session")
def installed():
    pins = json.loads((MODULES.parent / "package.json").read_text())["dependencies"]
    if any(version(package) != pin for package, pin in pins.items()):
        install = ["npm", "install", "--ignore-scripts", "--no-package-lock"]
        subprocess.run(install, cwd=MODULES.parent, check=True)


@pytest.fixture(scope="module", params=CLIENTS, ids=lambda client: client.name)
def client(request, installed):
    return request.param


@pytest.fixture(scope="module")
def project(client, tmp_path_factory):
    project = Project(client, tmp_path_factory.mktemp(client.name))
    project.run("git", "init", "-q")
    project.run("lorebook", "init", "--no-model", "--agent", client.name)
    return project
