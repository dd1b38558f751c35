"""A whole cluster of real processes, with a Docker engine of its own."""

import contextlib
import subprocess

import docker
import psutil

from tests.support.llm import StandIn
from tests.support.needs import REPO
from tests.support.pipeline import Process, Server
from tests.support.receiver import Receiver
from tests.support.redis_server import RedisServer

ENGINE_DIR = "/var/tmp/rolljudge-chaos"


class Engine:
    def start(self):
        exports = self._script("start").removeprefix("export").split()
        self.env = dict(pair.split("=", 1) for pair in exports)

    def stop(self):
        self._script("stop")

    def containers(self):
        with contextlib.closing(docker.APIClient(self.env["DOCKER_HOST"], version="auto")) as client:
            return [each["Id"] for each in client.containers(all=True)]

    def remove_containers(self):
        with contextlib.closing(docker.APIClient(self.env["DOCKER_HOST"], version="auto")) as client:
            for container in self.containers():
                with contextlib.suppress(docker.errors.APIError):
                    client.remove_container(container, force=True)

    def _script(self, verb):
        return subprocess.check_output(
            [REPO / "scripts/test-engine", verb, ENGINE_DIR], text=True, timeout=900
        )


class Cluster(contextlib.ExitStack):
    def start(self, seed, with_docker):
        self.descendants = set()
        self.engine = Engine() if with_docker else None
        if self.engine:
            self.engine.start()
            self.callback(self.engine.stop)
        self.redis = self.enter_context(RedisServer("appendonly yes", "appendfsync always"))
        self.receiver = self.enter_context(Receiver())
        llm = self.enter_context(StandIn(delay=0.1, fault_share=0.05, seed=seed))
        env = {"ROLLJUDGE_REDIS_URL": self.redis.url, "ROLLJUDGE_WEBHOOK_ALLOW": "127.0.0.1", **llm.environ()}
        env |= self.engine.env if self.engine else {}
        sandboxes = [("process", 1), *([("docker", 1), ("docker", 50)] if with_docker else [("process", 1)])]
        roles = [("judge",), ("judge",), ("webhook",)]
        roles += [
            ("sandbox", "--sandbox", backend, "--runs-per-container", runs) for backend, runs in sandboxes
        ]
        self.workers = [self.enter_context(Process("worker", *role, env=env)) for role in roles]
        self.apis = [self.enter_context(Server("api", env=env)) for _ in range(2)]
        for api in self.apis:
            api.wait_for()
        return self

    def note_descendants(self, role):
        """Once a process is killed, its children can no longer be found from it."""
        with contextlib.suppress(psutil.NoSuchProcess):
            self.descendants |= set(psutil.Process(role.process.pid).children(recursive=True))

    def living_descendants(self):
        living = []
        for each in self.descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                living += [each] if each.is_running() and each.status() != "zombie" else []
        return living
