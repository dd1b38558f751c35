import json

import pytest
from websockets.sync.client import connect

from tests.support.bodies import echo


@pytest.fixture
def socket(server):
    with open_socket(server) as opened:
        yield opened


def open_socket(server):
    return connect(f"ws://127.0.0.1:{server.port}/v1/stream", proxy=None)


def send(socket, **frame):
    socket.send(json.dumps(frame))


def receive(socket):
    return json.loads(socket.recv(60))


def test_many_steps_share_a_socket_and_each_is_accepted_then_answered_once(socket):
    for ref in range(100):
        send(socket, type="submit", ref=ref, step=echo(ref / 100))
    frames = [receive(socket) for _ in range(200)]
    for ref in range(100):
        accepted, result = (frame for frame in frames if frame["ref"] == ref)
        assert (accepted["type"], result["type"]) == ("accepted", "result")
        assert (result["step"]["id"], result["step"]["reward"]) == (accepted["step"]["id"], ref / 100)
        assert result["step"]["error"] is None


def test_a_debate_plays_to_its_end_on_a_socket(socket):
    send(socket, type="reset", episode={"env": "debate"})
    episode = receive(socket)["episode"]
    done = []
    for _ in range(episode["observation"]["attempts_remaining"]):
        action = {"argument": "It helps people, since it saves them time."}
        send(socket, type="submit", episode_id=episode["episode_id"], step={"action": action})
        assert receive(socket)["type"] == "accepted"
        done.append(receive(socket)["step"]["done"])
    assert done == [False, False, True]


def test_a_new_socket_resumes_by_id_or_by_key(server):
    submit = {"type": "submit", "idempotency_key": "resumed", "step": echo(0.5, seconds=0.5)}
    with open_socket(server) as first:
        send(first, **submit)
        step_id = receive(first)["step"]["id"]
    with open_socket(server) as second:
        send(second, type="subscribe", ids=[step_id])
        assert receive(second)["step"]["reward"] == 0.5
        send(second, **submit)
        assert [receive(second)["step"]["id"] for _ in range(2)] == [step_id] * 2


def test_subscribing_to_a_batch_gives_each_step(server, socket):
    batch = server.http.post("/v1/batches", json={"steps": [echo(0.25), echo(0.5)]}).json()
    send(socket, type="subscribe", ids=[batch["id"]])
    assert {receive(socket)["step"]["reward"] for _ in range(2)} == {0.25, 0.5}


@pytest.mark.parametrize(
    ("frame", "code", "ref"),
    [
        ("{", "invalid_json", None),
        (b"\xff", "invalid_json", None),
        ("[" * 100_000, "invalid_json", None),
        ('{"type": "dance", "ref": "r"}', "invalid_frame", "r"),
        ('{"type": "submit", "ref": "\\ud800", "step": {}}', "invalid_frame", None),
        (json.dumps({"type": "submit", "ref": 7, "step": echo(task_id="nope")}), "unknown_task", 7),
        ('{"type": "subscribe", "ref": 8, "ids": ["nope"]}', "unknown_step", 8),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_frame_gets_an_error_and_the_socket_goes_on(socket, frame, code, ref):
    socket.send(frame)
    reply = receive(socket)
    assert (reply["type"], reply["error"]["code"], reply["ref"]) == ("error", code, ref)
    send(socket, type="submit", step=echo())
    assert receive(socket)["type"] == "accepted"


def test_an_unknown_batch_does_not_hide_the_other_ids(server, socket):
    step = server.http.post("/v1/steps?wait=60", json=echo()).json()
    send(socket, type="subscribe", ids=["batch_" + "0" * 24, step["id"]])
    assert receive(socket)["error"]["code"] == "unknown_batch"
    assert receive(socket)["step"]["id"] == step["id"]


def test_each_ref_that_submits_under_one_key_gets_the_result(socket):
    for ref in "ab":
        send(socket, type="submit", ref=ref, idempotency_key="twice", step=echo(seconds=1))
    frames = [receive(socket) for _ in range(4)]
    assert sorted(frame["ref"] for frame in frames if frame["type"] == "result") == ["a", "b"]
