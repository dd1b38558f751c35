import pytest
from standardwebhooks import Webhook

from rolljudge.errors import InvalidInput
from rolljudge_workers.webhook.sending import Sender
from tests.support.bodies import ECHO, echo, error_of
from tests.support.pipeline import free_port, serve
from tests.support.receiver import Receiver
from tests.support.waiting import wait_until


def submit(server, url, **fields):
    return f"/v1/steps/{server.http.post('/v1/steps', json=echo(webhook_url=url, **fields)).json()['id']}"


def delivery(server, path, status):
    wait_until(lambda: server.http.get(path).json()["webhook"]["status"] == status, what=status)
    return server.http.get(path).json()["webhook"]


def test_a_step_is_delivered_signed_and_can_be_asked_for_again(server):
    verifier = Webhook((server.folder / ".rolljudge/webhook-secret").read_text().strip())
    with Receiver() as receiver:
        path = submit(server, receiver.url, reward=0.5, metadata={"note": "é"})
        assert delivery(server, path, "delivered")["attempts"] == 1
        assert server.http.post(f"{path}/redeliver").status_code == 202
        assert delivery(server, path, "delivered")["attempts"] == 2
    first, second = receiver.received
    event = verifier.verify(first.body, first.headers)
    assert set(event) == {"type", "timestamp", "data"}
    assert (event["type"], event["data"]["reward"], event["data"]["metadata"]) == (
        "step.scored",
        0.5,
        {"note": "é"},
    )
    assert first.headers["webhook-id"] == second.headers["webhook-id"]


def test_a_batch_is_delivered_once_whole(server):
    with Receiver() as receiver:
        body = {"steps": [echo(0.5), "bad", echo(seconds=0.3)], "webhook_url": receiver.url}
        delivery(
            server, f"/v1/batches/{server.http.post('/v1/batches', json=body).json()['id']}", "delivered"
        )
    [received] = receiver.received
    assert received.event["type"] == "batch.done"
    assert [step["reward"] for step in received.event["data"]["steps"]] == [0.5, None, 1]


def test_a_failed_step_is_delivered_too(server):
    with Receiver() as receiver:
        delivery(server, submit(server, receiver.url, fault="raise"), "delivered")
    assert (receiver.received[0].event["type"], receiver.received[0].event["data"]["reward"]) == (
        "step.failed",
        None,
    )


def test_errors_are_retried_and_a_redirect_is_not_followed(server):
    with Receiver() as elsewhere, Receiver(500, (307, {"location": elsewhere.url})) as receiver:
        state = delivery(server, submit(server, receiver.url), "delivered")
    assert (state["attempts"], state["last_error"], elsewhere.received) == (3, None, [])


def test_410_ends_delivery(server):
    with Receiver(410) as receiver:
        state = delivery(server, submit(server, receiver.url), "failed")
    assert state["attempts"] == 1
    assert "410" in state["last_error"]


def test_asking_again_cuts_a_long_retry_after_short(server):
    with Receiver((429, {"retry-after": "3600"})) as receiver:
        path = submit(server, receiver.url)
        wait_until(lambda: server.http.get(path).json()["webhook"]["last_error"])
        server.http.post(f"{path}/redeliver")
        assert delivery(server, path, "delivered")["attempts"] == 2


def test_a_receiver_that_hangs_holds_only_its_share_of_threads(server):
    with Receiver() as slow, Receiver() as quick:
        slow.gate.clear()
        server.http.post(
            "/v1/batches?wait=60", json={"steps": [echo(webhook_url=f"{slow.url}/{n}") for n in range(300)]}
        )
        wait_until(lambda: len(slow.received) >= 16)
        delivery(server, submit(server, quick.url), "delivered")
        assert server.http.get("/v1/status").json()["queues"]["webhook"]["running"] <= 16
        slow.gate.set()
        wait_until(lambda: len({each.headers["webhook-id"] for each in slow.received}) == 300)


def test_retries_survive_a_restart():
    port = free_port()
    with serve(*ECHO, "--webhook-allow", "127.0.0.0/8") as server:
        path = submit(server, f"http://localhost:{port}/hook")
        wait_until(lambda: server.http.get(path).json()["webhook"]["last_error"])
        server.stop()
        with Receiver(port=port) as receiver:
            server.start()
            delivery(server.wait_for(), path, "delivered")
    assert receiver.received[0].headers["host"] == f"localhost:{port}"


@pytest.mark.parametrize("host", ["127.0.0.2", "[::1]", "0x7f.0.0.2", "2130706434", "[::ffff:127.0.0.2]"])
def test_loopback_outside_the_allow_list_is_refused_at_once(server, host):
    error = error_of(
        server.http.post("/v1/steps", json=echo(webhook_url=f"http://{host}:{free_port()}/")), 422
    )
    assert "--webhook-allow" in error["message"]


def test_a_name_is_checked_on_the_address_that_would_be_dialled():
    with Receiver() as receiver, pytest.raises(InvalidInput, match="--webhook-allow"):
        Sender([]).post(receiver.url.replace("127.0.0.1", "localhost"), {}, b"{}")
    assert receiver.received == []


def test_asking_again_with_no_webhook_is_an_error(server):
    step = server.http.post("/v1/steps", json=echo()).json()
    assert error_of(server.http.post(f"/v1/steps/{step['id']}/redeliver"), 409)["code"] == "no_webhook"
