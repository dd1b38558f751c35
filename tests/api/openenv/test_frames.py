import json
import uuid
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosedOK
from websockets.sync.client import connect

from tests.support.waiting import wait_until


def open_socket(server, prefix="/envs/echo"):
    return connect(f"ws://127.0.0.1:{server.port}{prefix}/ws", proxy=None)


def ask(socket, kind, **data):
    socket.send(json.dumps({"type": kind, "data": data}))
    return json.loads(socket.recv(60))["data"]


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        ("{", "INVALID_JSON"),
        (b"\xff", "INVALID_JSON"),
        ("[" * 100_000, "INVALID_JSON"),
        ("[]", "VALIDATION_ERROR"),
        ('{"type": "dance"}', "UNKNOWN_TYPE"),
        ('{"type": "step", "data": 1}', "VALIDATION_ERROR"),
        ('{"type": "step", "data": {"reward": "much"}}', "VALIDATION_ERROR"),
        ('{"type": "step", "data": {"reward": NaN}}', "VALIDATION_ERROR"),
        ('{"type": "step", "data": {"reward": 1, "fault": "\\ud800"}}', "VALIDATION_ERROR"),
        ('{"type": "step", "data": {"reward": 1, "fault": "raise"}}', "EXECUTION_ERROR"),
        ('{"type": "step", "data": {"reward": 1, "fault": "nan"}}', "EXECUTION_ERROR"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_fault_gets_one_frame_and_spends_no_attempt(server, frame, code):
    with open_socket(server) as socket:
        ask(socket, "reset")
        socket.send(frame)
        reply = json.loads(socket.recv(60))
        assert (reply["type"], reply["data"]["code"]) == ("error", code)
        assert ask(socket, "step", reward=0.5)["reward"] == 0.5
        assert ask(socket, "state")["step_count"] == 1


@pytest.mark.parametrize("bad_reset", [{"task_id": "nothing"}, {"seed": "x"}])
def test_a_step_needs_a_reset_that_worked(server, bad_reset):
    with open_socket(server) as socket:
        assert ask(socket, "step", reward=1)["reason"] == "no_episode"
        ask(socket, "reset")
        assert "code" in ask(socket, "reset", **bad_reset)
        assert ask(socket, "step", reward=1)["reason"] == "no_episode"


def test_a_slow_step_is_cancelled_and_the_episode_goes_on(server):
    with open_socket(server) as socket:
        name = ask(socket, "reset", timeout_s=0.05)["episode_id"]
        assert ask(socket, "step", reward=1, seconds=1)["reason"] == "step_timeout"
        assert server.http.get(f"/v1/episodes/{name}").json()["step_in_flight"] is None
        ask(socket, "reset", episode_id=name, resume=True)
        ask(socket, "step", reward=0.5)
        assert ask(socket, "state")["rewards"] == [0.5]


def test_resuming_returns_the_result_that_a_dropped_socket_missed(server):
    with open_socket(server) as socket:
        name = ask(socket, "reset")["episode_id"]
        socket.send(json.dumps({"type": "step", "data": {"reward": 0.25, "seconds": 0.5}}))
        episode = f"/v1/episodes/{name}"
        wait_until(lambda: any(map(server.http.get(episode).json().get, ("step_in_flight", "rewards"))))
    with open_socket(server, "") as socket:
        assert ask(socket, "reset", episode_id=name, resume=True)["reward"] == 0.25
        ask(socket, "step", reward=0.5)
        assert ask(socket, "state")["rewards"] == [0.25, 0.5]


def test_two_sockets_that_share_a_name_get_an_error_and_not_each_others_task(server):
    name = uuid.uuid4().hex
    with open_socket(server) as first, open_socket(server) as second:
        ask(first, "reset", episode_id=name, task={"task_id": "first"})
        ask(second, "reset", episode_id=name, task={"task_id": "second"})
        assert ask(first, "step", reward=1)["reason"] == "episode_moved"
        assert [ask(second, "step", reward=reward)["reward"] for reward in (0.5, 1)] == [0.5, 1]


def test_sessions_are_not_capped(server):
    rewards = [number / 100 for number in range(100)]
    with ExitStack() as stack:
        sockets = [stack.enter_context(open_socket(server)) for _ in rewards]
        for socket, reward in zip(sockets, rewards, strict=True):
            socket.send(json.dumps({"type": "reset"}))
            socket.send(json.dumps({"type": "step", "data": {"reward": reward}}))
        replies = [[json.loads(socket.recv(60))["data"]["reward"] for _ in range(2)] for socket in sockets]
    assert replies == [[None, reward] for reward in rewards]


def test_close_gets_no_reply(server):
    with open_socket(server) as socket:
        socket.send(json.dumps({"type": "close"}))
        with pytest.raises(ConnectionClosedOK):
            socket.recv(60)
