"""`compose.yaml` under a project name and a port of the test's own."""

import json
import os
import shutil
import subprocess
import uuid

from tests.support.needs import REPO, missing
from tests.support.pipeline import free_port


def _program():
    if shutil.which("docker-compose"):
        return ["docker-compose"]
    if (
        shutil.which("docker")
        and subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0
    ):
        return ["docker", "compose"]
    return missing("needs Docker Compose: `docker compose`, or docker-compose on the PATH")


class Compose:
    def __init__(self, *overrides, **variables):
        self.port = free_port()
        self.variables = {"ROLLJUDGE_PORT": str(self.port), **variables}
        files = [text for file in (REPO / "compose.yaml", *overrides) for text in ("--file", file)]
        # Never the developer's own .env.
        project = ["--project-name", f"rolljudge-test-{uuid.uuid4().hex[:8]}", "--env-file", os.devnull]
        self._command = [*_program(), *project, *files]

    def attempt(self, *args):
        env = os.environ | self.variables
        return subprocess.run([*self._command, *args], env=env, capture_output=True, text=True, timeout=600)

    def __call__(self, *args):
        done = self.attempt(*args)
        assert done.returncode == 0, done.stdout + done.stderr + self.attempt("logs", "--tail", "20").stdout
        return done.stdout

    def services(self):
        return json.loads(self("config", "--format", "json"))["services"]

    def containers(self, service):
        return self("ps", "--quiet", service).split()
