"""Two API replicas with keys, on one Redis."""

import json

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.bodies import ECHO, error_of
from tests.support.pipeline import Process, Server


def test_keys_task_sets_and_resuming_on_another_replica(redis_url):
    shared = ("--redis-url", redis_url, *ECHO)
    api = ("api", *shared, "--sandbox", "none", "--judge", "offline", "--default-env", "echo")
    keys = {"ROLLJUDGE_API_KEYS": "ours-secret,theirs-secret"}
    with (
        Server(*api, env=keys) as first,
        Server(*api, env=keys) as second,
        Process("worker", "judge", *shared, "--judge", "offline"),
    ):
        first.wait_for()
        with pytest.raises(InvalidStatus, match="401"):
            connect(f"ws://127.0.0.1:{first.port}/ws", proxy=None)
        assert error_of(first.http.post("/envs/echo/reset"), 401)["code"] == "unauthorized"
        with connect(f"ws://127.0.0.1:{first.port}/key/ours-secret/envs/echo/ws", proxy=None) as socket:
            socket.send(json.dumps({"type": "reset"}))
            name = json.loads(socket.recv(60))["data"]["episode_id"]
            socket.send(json.dumps({"type": "step", "data": {"reward": 0.25}}))
            socket.recv(60)
            first.kill()

        ours = second.wait_for().http
        ours.headers["authorization"] = "Bearer ours-secret"
        assert ours.post("/reset", json={"episode_id": name, "resume": True}).json()["reward"] == 0.25
        assert ours.post(f"/step/{name}", json={"reward": 0.5}).json()["reward"] == 0.5
        assert error_of(ours.get(f"/key/theirs-secret/state/{name}"), 404)["code"] == "unknown_episode"

        added = [f"t{number}" for number in range(2500)]
        ours.post("/v1/envs/echo/tasks", json=[{"task_id": each} for each in added]).raise_for_status()

        def ids(tasks):
            return [task["task_id"] for task in tasks]

        split = {"split": "train"}
        assert ids(ours.get("/tasks").json()) == ["only", *added]
        assert ids(ours.get("/tasks", params={"offset": 2, "limit": 2}).json()) == added[1:3]
        assert ids(ours.post("/echo/tasks", json=split).json()["tasks"]) == added
        assert ours.post("/echo/num_tasks", json=split).json() == {"num_tasks": 2500}
        assert ours.post("/echo/task", json=split | {"index": 1200}).json()["task"]["task_id"] == "t1200"
        assert ids(ours.post("/echo/task_range", json=split | {"start": -2}).json()["tasks"]) == added[-2:]
        name = ours.post("/reset", json=split | {"index": 1200}).json()["episode_id"]
        assert ours.get(f"/state/{name}").json()["task_id"] == "t1200"
        assert ids(ours.post("/key/theirs-secret/echo/tasks", json=split).json()["tasks"]) == ["only"]
        assert "secret" not in first.log + second.log
