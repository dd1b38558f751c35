"""The judge through the API, Redis and Celery."""

import contextlib

import pytest

from tests.support.llm import INPUT_TOKENS, KEY, StandIn, right_reward
from tests.support.pipeline import serve
from tests.support.waiting import wait_until

TASK = {"topic": "Zoos do more good than harm", "side": "FOR"}


@contextlib.contextmanager
def judged(llm, *args, provider="anthropic"):
    with serve("--sandbox", "none", *args, env=llm.environ(provider)) as server:
        yield server


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    rubric = tmp_path_factory.mktemp("rubrics") / "haiku.yaml"
    rubric.write_text("criteria: {form: {description: Three lines., max: 4}}")
    with StandIn() as llm, judged(llm, "--envs", rubric) as server:
        yield llm, server


@pytest.fixture
def pipeline(shared):
    llm, server = shared
    llm.delay, llm.fault_share, llm.outage, llm.calls, llm.faulted = 0, 0, None, 0, 0
    return llm, server


def debate(text, **options):
    return {"env": "debate", "task": TASK, "action": {"argument": text}, "options": options}


def batch(server, steps, wait=200):
    return server.http.post(f"/v1/batches?wait={wait}", json={"steps": steps}).json()


def test_500_steps_get_their_right_score_with_a_third_of_replies_bad(pipeline):
    llm, server = pipeline
    llm.fault_share = 1 / 3
    texts = [f"Argument number {number}" for number in range(500)]
    bodies = [debate(text, panel=3 if number % 10 == 0 else 1) for number, text in enumerate(texts)]
    bodies[5::25] = [
        {"env": "refinement", "task": {"question": "Why?"}, "action": {"author": text}}
        for text in texts[5::25]
    ]
    steps = batch(server, bodies)["steps"]
    assert [step["reward"] for step in steps] == [right_reward(text) for text in texts]
    assert llm.faulted > 250


def test_eight_identical_arguments_cost_one_call(pipeline):
    llm, server = pipeline
    llm.delay = 0.5
    steps = batch(server, [debate("Eight of a kind [score=6]")] * 8)["steps"]
    assert ([step["reward"] for step in steps], llm.calls) == ([0.6] * 8, 1)
    (paid,) = [call for step in steps for call in step["calls"] if not call["cached"]]
    assert "Eight of a kind" in paid["prompt"]
    assert paid["input_tokens"] == INPUT_TOKENS
    batch(server, [debate("Eight of a kind [score=6]", fresh=True)] * 2)
    assert llm.calls == 3


def test_a_refinement_episode_converges_and_exports(pipeline):
    _, server = pipeline
    episode = server.http.post("/v1/episodes", json={"env": "refinement", "task_id": "money_type"}).json()
    path = f"/v1/episodes/{episode['episode_id']}"
    own_critic = server.http.post(f"{path}/steps", json={"action": {"author": "Cents", "critic": "Fine."}})
    assert own_critic.status_code == 422
    bodies = [{"action": {"author": f"Whole cents [score={total}]"}} for total in (6, 7, 8)]
    steps = [server.http.post(f"{path}/steps?wait=60", json=body).json() for body in bodies]
    assert [(step["reward"], step["done"]) for step in steps] == [(0.6, False), (0.7, False), (0.8, True)]
    last = server.http.get(f"{path}/handoff").json()["rounds"][-1]
    assert (last["round_number"], last["timestamp"]) == (3, steps[-1]["finished_at"])
    assert last["judge"].endswith("author 8/10, critic 5/10.")


def test_a_rubric_file_is_served_as_an_environment(pipeline):
    _, server = pipeline
    body = {"env": "haiku", "task": {"prompt": "On rain"}, "action": {"response": "It falls [score=3]"}}
    assert server.http.post("/v1/steps?wait=60", json=body).json()["reward"] == 0.75


def test_a_pause_shows_in_ready_and_ends_unaided(pipeline):
    llm, server = pipeline
    llm.outage = "401"
    texts = [f"Paused argument {number}" for number in range(20)]
    waiting = batch(server, [debate(text) for text in texts], wait=0)
    wait_until(lambda: server.http.get("/ready").status_code == 503, what="the pause")
    assert "ANTHROPIC_API_KEY" in server.http.get("/ready").text

    def has_probed_again():
        assert server.http.get("/ready").status_code == 503
        return llm.requests[-1].arrived - began > 2.5

    began = llm.requests[-1].arrived
    wait_until(has_probed_again, what="the probes")
    assert llm.calls <= len(texts) + 3
    llm.outage = None
    steps = server.http.get(f"/v1/batches/{waiting['id']}?wait=100").json()["steps"]
    assert [step["reward"] for step in steps] == [right_reward(text) for text in texts]
    assert server.http.get("/ready").status_code == 200
    assert KEY not in server.log + server.http.get("/v1/status").text


def test_at_the_deadline_a_step_fails_with_its_attempt_unspent(llm):
    with judged(llm, "--step-deadline", 4, provider="openai") as server:
        episode = server.http.post("/v1/episodes", json={"env": "debate", "task": TASK}).json()
        path, body = f"/v1/episodes/{episode['episode_id']}", {"action": {"argument": "Try it [score=4]"}}
        llm.outage = "529"
        failed = server.http.post(f"{path}/steps?wait=60", json=body).json()
        assert (failed["status"], failed["reward"]) == ("failed", None)
        assert server.http.get(path).json()["observation"]["attempts_remaining"] == 3
        llm.outage = None
        step = wait_until(lambda: server.http.post(f"{path}/steps?wait=60", json=body).json()["observation"])
        assert (step["reward"], step["attempts_remaining"]) == (0.4, 2)


def test_the_caps_on_concurrency_and_requests_hold(llm):
    llm.delay = 0.1
    with judged(llm, "--judge-max-in-flight", 3, "--judge-requests-per-minute", 12) as server:
        sent = batch(server, [debate(f"Capped argument {number}") for number in range(20)], wait=0)

        def scored():
            steps = server.http.get(f"/v1/batches/{sent['id']}").json()["steps"]
            return sum(step["status"] == "scored" for step in steps)

        wait_until(lambda: scored() == 12, what="a minute's calls")
        paused = wait_until(lambda: server.http.get("/v1/status").json()["queues"]["judge"]["paused"])
        assert "--judge-requests-per-minute" in paused
        assert (llm.calls, server.http.get("/ready").status_code) == (12, 200)
        assert 1 < llm.peak_in_flight <= 3


def test_the_cap_on_tokens_pauses_and_says_so(llm):
    with judged(llm, "--judge-tokens-per-day", 300) as server:
        batch(server, [debate(f"Costly argument {number}") for number in range(20)], wait=0)
        wait_until(lambda: "--judge-tokens-per-day" in server.http.get("/ready").text, what="the pause")
        assert llm.calls == 3
