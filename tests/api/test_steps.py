import io
import json
import uuid

import pytest

from rolljudge.core import limits
from tests.support.bodies import echo, error_of


def test_a_submission_answers_202_and_polling_finds_the_result(server):
    accepted = server.http.post("/v1/steps", json=echo(0.75, metadata={"run": [1, "é"], "none": None}))
    assert accepted.status_code == 202
    step = server.http.get(f"/v1/steps/{accepted.json()['id']}?wait=60").json()
    assert step["status"] == "scored"
    assert (step["reward"], step["done"], step["error"], step["episode_id"]) == (0.75, False, None, None)
    assert step["metadata"] == {"run": [1, "é"], "none": None}
    assert step["action"] == {"reward": 0.75}


@pytest.mark.parametrize("reward", [1 / 3, 0.1 + 0.2, -2.5, 1e300, 0.0])
def test_a_reward_keeps_every_digit(server, reward):
    assert server.http.post("/v1/steps?wait=60", json=echo(reward)).json()["reward"] == reward


def test_a_wait_that_runs_out_answers_202_with_no_reward(server):
    response = server.http.post("/v1/steps?wait=0.05", json=echo(seconds=2, metadata={"a": 1}))
    assert (response.status_code, response.json()["reward"]) == (202, None)
    assert response.json()["metadata"] == {"a": 1}
    assert server.http.get(f"/v1/steps/{response.json()['id']}?wait=60").status_code == 200


@pytest.mark.parametrize("fault", ["raise", "nan"])
def test_a_fault_in_the_environment_is_not_a_reward(server, fault):
    step = server.http.post("/v1/steps?wait=60", json=echo(fault=fault)).json()
    assert (step["status"], step["reward"], step["error"]["code"]) == ("failed", None, "environment_error")


def test_a_step_crosses_queues_and_keeps_its_finished_work(server):
    def verdicts():
        return sum(server.http.get("/v1/status").json()["counters"]["verdicts"].values())

    before = verdicts()
    body = {
        "env": "run_then_judge",
        "task_id": "only",
        "action": {"code": "def f():\n    return 3  # three\n"},
    }
    step = server.http.post("/v1/steps?wait=60", json=body).json()
    assert step["reward"] == 0.5
    assert [call["model"] for call in step["calls"]] == ["offline"]
    assert verdicts() - before == 2


@pytest.mark.parametrize(("path", "body"), [("/v1/steps", echo()), ("/v1/batches", {"steps": [echo()]})])
def test_a_repeated_key_returns_the_first_record(server, path, body):
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    first = server.http.post(f"{path}?wait=60", json=body, headers=headers).json()
    assert server.http.post(f"{path}?wait=60", json=body, headers=headers).json() == first
    assert server.http.post(path, json=body).json()["id"] != first["id"]
    other = body | {"webhook_url": "http://127.0.0.1:1/"}
    assert error_of(server.http.post(path, json=other, headers=headers), 422)["code"] == "key_reused"


def test_a_batch_keeps_its_order_and_a_bad_row_fails_alone(server):
    bad = ["text", echo(env="nope"), echo(task_id="nope", metadata={"row": 3}), echo("x"), echo(extra=1)]
    rows = [echo(0.1), *bad, echo(metadata={"text": "\ud800"}), echo(0.9)]
    batch = server.http.post("/v1/batches?wait=60", content=json.dumps({"steps": rows})).json()
    assert batch["done"]
    assert [step["reward"] for step in batch["steps"]] == [0.1, *[None] * 6, 0.9]
    codes = [step["error"]["code"] for step in batch["steps"][1:-1]]
    assert codes == [
        "invalid_step",
        "unknown_env",
        "unknown_task",
        "invalid_action",
        "invalid_step",
        "invalid_metadata",
    ]
    assert batch["steps"][3]["metadata"] == {"row": 3}
    assert server.http.get(f"/v1/steps/{batch['steps'][-1]['id']}").json()["reward"] == 0.9


def test_an_empty_batch_is_done(server):
    assert server.http.post("/v1/batches?wait=5", json={"steps": []}).json()["done"]


def test_cancelling_ends_what_has_no_result_and_keeps_what_has(server):
    batch = server.http.post("/v1/batches", json={"steps": [echo(0.5), *[echo(seconds=1)] * 200]}).json()
    first = server.http.get(f"/v1/steps/{batch['steps'][0]['id']}?wait=60").json()
    cancelled = server.http.delete(f"/v1/batches/{batch['id']}").json()
    assert cancelled["done"]
    assert (cancelled["steps"][-1]["status"], cancelled["steps"][-1]["reward"]) == ("cancelled", None)
    assert server.http.delete(f"/v1/steps/{first['id']}").json()["reward"] == 0.5
    server.http.post("/v1/batches?wait=60", json={"steps": [echo()] * 20})
    assert server.http.get(f"/v1/batches/{batch['id']}").json() == cancelled


def test_recent_steps_are_listed_newest_first_and_filtered(server):
    failed = server.http.post("/v1/steps?wait=60", json=echo(fault="raise")).json()
    scored = server.http.post("/v1/steps?wait=60", json=echo(0.25)).json()
    listed = server.http.get("/v1/steps?env=echo&limit=2").json()["steps"]
    assert [(step["id"], step["reward"]) for step in listed] == [(scored["id"], 0.25), (failed["id"], None)]
    assert server.http.get("/v1/steps?status=failed&limit=1").json()["steps"][0]["id"] == failed["id"]


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def with_metadata(text):
    return json.dumps(echo())[:-1] + f', "metadata": {text}}}'


@pytest.mark.parametrize(
    ("body", "status", "code", "names"),
    [
        (json.dumps(echo(env="nope")), 404, "unknown_env", "code_debug"),
        (json.dumps(echo(task_id="nope")), 404, "unknown_task", "'nope'"),
        (json.dumps(echo(task={})), 422, "invalid_request", "not both"),
        (json.dumps({"env": "echo", "action": {}}), 422, "invalid_request", "task_id"),
        (json.dumps(echo() | {"action": {"rewad": 1}}), 422, "invalid_action", "rewad"),
        (json.dumps(echo(options={"panle": 3})), 422, "invalid_options", "panle"),
        (json.dumps(echo(webhook_url="ftp://x")), 422, "invalid_request", "webhook_url"),
        (json.dumps(echo(metadata={"a": "x" * limits.METADATA_BYTES})), 413, "metadata_too_large", "65,536"),
        (json.dumps(echo(env="\ud800")), 422, "invalid_request", "env"),
        (with_metadata('{"a": NaN}'), 422, "invalid_metadata", "NaN"),
        (with_metadata(nested(100)), 422, "invalid_metadata", "64 levels"),
        (with_metadata(nested(100_000)), 422, "invalid_json", "deeply"),
        ('{"env": ', 422, "invalid_json", "not JSON"),
        (b"\xff\xfe{", 422, "invalid_json", "UTF-8"),
        ("", 422, "invalid_request", "body"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_with_its_cause(server, body, status, code, names):
    error = error_of(server.http.post("/v1/steps", content=body), status)
    assert error["code"] == code
    assert names in error["message"]


def test_input_past_a_limit_is_refused(server):
    code = {
        "env": "code_debug",
        "task_id": "task_001_off_by_one",
        "action": {"code": "#" * (limits.CODE_CHARS + 1)},
    }
    assert str(limits.CODE_CHARS) in error_of(server.http.post("/v1/steps", json=code), 422)["message"]
    batch = {"steps": [0] * (limits.BATCH_STEPS + 1)}
    assert str(limits.BATCH_STEPS) in error_of(server.http.post("/v1/batches", json=batch), 422)["message"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_gets_413(server, chunked):
    body = io.BytesIO(b" " * (limits.BODY_BYTES + 1))
    content = iter(lambda: body.read(2**20), b"") if chunked else body
    response = server.http.post("/v1/steps", content=content)
    assert error_of(response, 413)["code"] == "body_too_large"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("/v1/steps/step_" + "0" * 24, "unknown_step"),
        ("/v1/steps/%00", "unknown_step"),
        ("/v1/batches/x", "unknown_batch"),
        ("/v1/episodes/x", "unknown_episode"),
        ("/v1/nothing", "not_found"),
    ],
)
def test_unknown_records_are_404(server, path, code):
    assert error_of(server.http.get(path), 404)["code"] == code


def test_curls_default_content_type_is_read_as_json(server):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    assert (
        server.http.post("/v1/steps?wait=60", content=json.dumps(echo()), headers=headers).json()["reward"]
        == 1
    )
