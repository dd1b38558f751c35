import json
import subprocess
import uuid

import pytest

from tests.support.bodies import error_of
from tests.support.waiting import wait_until

FIXED = "def fibonacci(n):\n    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)\n"


def reset(server, prefix="/envs/echo", **fields):
    response = server.http.post(f"{prefix}/reset", json=fields)
    assert response.status_code == 200, response.text
    return response.json()


def test_plain_curl_plays_a_whole_episode(server):
    def curl(path, *args):
        command = ["curl", "-sS", "--noproxy", "*", "--fail-with-body", *args, server.url + path]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    first = curl("/tasks")[0]
    assert (first["task_id"], first["difficulty"]) == ("task_001_off_by_one", "easy")
    assert curl("/reset", "-X", "POST")["reward"] is None
    start = curl("/reset", "-d", json.dumps({"task_id": first["task_id"]}))
    step = f"/step/{start['episode_id']}"
    wrong = curl(step, "-d", json.dumps({"code": "def fibonacci(n): return 0"}))
    right = curl(step, "-d", json.dumps({"action": {"code": FIXED}}))
    assert [(each["reward"], each["done"]) for each in (wrong, right)] == [(1 / 8, False), (1.0, True)]
    state = curl(f"/state/{start['episode_id']}")
    assert (state["step_count"], state["done"], state["tests_passed"]) == (2, True, 8)
    assert error_of(server.http.post(step, json={"code": FIXED}), 409)["code"] == "episode_done"


def test_the_episode_may_be_named_in_the_body_or_the_query(server):
    name = reset(server)["episode_id"]
    replies = [
        server.http.post("/envs/echo/step", json={"episode_id": name, "action": {"reward": 0.1}}),
        server.http.post("/envs/echo/step", json={"episode_id": name, "reward": 0.2}),
        server.http.post("/step", params={"episode_id": name}, json={"reward": 0.3, "metadata": {}}),
    ]
    assert [reply.json()["truncated"] for reply in replies] == [False, False, True]
    assert server.http.get("/state", params={"episode_id": name}).json()["rewards"] == [0.1, 0.2, 0.3]


def test_a_step_with_no_episode_is_never_scored_against_another(server):
    reset(server)
    assert error_of(server.http.post("/envs/echo/step", json={"reward": 1}), 409)["code"] == "no_episode"
    state = server.http.get("/envs/echo/state").json()
    assert (state["episode_id"], state["step_count"]) == (None, 0)


def test_our_failure_is_an_error_and_spends_no_attempt(server):
    name = reset(server)["episode_id"]
    error = error_of(server.http.post(f"/step/{name}", json={"reward": 1, "fault": "raise"}), 503)
    assert "No attempt was spent" in error["message"]
    slow = {"action": {"reward": 1, "seconds": 1}, "timeout_s": 0.05}
    assert error_of(server.http.post(f"/step/{name}", json=slow), 503)["code"] == "step_timeout"
    assert server.http.post(f"/step/{name}", json={"reward": 0.5}).json()["reward"] == 0.5
    assert server.http.get(f"/state/{name}").json()["rewards"] == [0.5]


def test_a_reset_starts_a_named_episode_over_and_resume_does_not(server):
    name = uuid.uuid4().hex
    assert reset(server, episode_id=name)["episode_id"] == name
    server.http.post(f"/step/{name}", json={"reward": 0.5})
    assert reset(server, episode_id=name, resume=True)["reward"] == 0.5
    step = server.http.post(f"/v1/episodes/{name}/steps", json={"action": {"reward": 1, "seconds": 1}}).json()
    assert reset(server, episode_id=name)["reward"] is None
    wait_until(lambda: server.http.get(f"/v1/steps/{step['id']}").json()["status"] != "running")
    assert server.http.get(f"/state/{name}").json()["rewards"] == []


def test_other_keys_of_a_reset_are_options(server):
    name = reset(server, "", env="debate", panel=3, options={"fresh": True}, max_steps=2)["episode_id"]
    state = server.http.get(f"/state/{name}").json()
    assert (state["env"], state["panel"], state["fresh"], state["max_steps"]) == ("debate", 3, True, 2)
    assert set(state) == set(server.http.get("/envs/debate/schema").json()["state"]["properties"])


@pytest.mark.parametrize(
    ("path", "body", "status", "code"),
    [
        ("/envs/debate/reset", {"pannel": 3}, 422, "invalid_options"),
        ("/envs/debate/reset", {"env": "echo"}, 404, "wrong_env"),
        ("/envs/nothing/reset", {}, 404, "unknown_env"),
        ("/reset", {"resume": True}, 422, "invalid_request"),
        ("/reset", {"resume": True, "episode_id": "never"}, 404, "unknown_episode"),
        ("/reset", {"task_id": "a", "task": {}}, 422, "invalid_request"),
        ("/reset", {"task_id": "nothing"}, 404, "unknown_task"),
        ("/reset", {"index": -1}, 404, "unknown_task"),
        ("/step/never", [], 422, "invalid_request"),
        ("/code_debug/task", {"split": "train", "index": 10**30}, 404, "unknown_task"),
        ("/code_debug/tasks", {"split": "test"}, 404, "unknown_split"),
    ],
)
def test_refusals(server, path, body, status, code):
    assert error_of(server.http.post(path, json=body), status)["code"] == code


def test_an_episode_is_served_only_under_its_own_environment(server):
    name = reset(server)["episode_id"]
    assert error_of(server.http.get(f"/envs/debate/state/{name}"), 404)["code"] == "wrong_env"


def test_the_root_lists_every_environment_and_a_prefix_its_own(server):
    listed = server.http.get("/list_environments").json()
    assert listed[:3] == ["code_debug", "debate", "refinement"]
    assert listed == [env["name"] for env in server.http.get("/v1/envs").json()["envs"]]
    assert server.http.get("/envs/debate/list_environments").json() == ["debate"]
    assert server.http.get("/envs/debate/debate/splits").json() == [{"name": "train", "type": "train"}]
