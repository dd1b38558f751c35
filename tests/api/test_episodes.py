import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.bodies import error_of


def reset(server, **fields):
    response = server.http.post("/v1/episodes", json={"env": "echo", **fields})
    assert response.status_code == 201, response.text
    return f"/v1/episodes/{response.json()['episode_id']}"


def act(server, episode, wait=60, headers=None, **action):
    return server.http.post(f"{episode}/steps?wait={wait}", json={"action": action}, headers=headers)


@pytest.mark.parametrize(
    ("mode", "rewards"),
    [("absolute", [0.5, 0.25, 0.75]), ("improvement", [0.5, 0, 0.25]), ("final", [0, 0, 0.75])],
)
def test_reward_modes(server, mode, rewards):
    episode = reset(server, reward_mode=mode)
    steps = [act(server, episode, reward=score).json() for score in (0.5, 0.25, 0.75)]
    assert [step["reward"] for step in steps] == [step["observation"]["reward"] for step in steps] == rewards
    assert [step["score"] for step in steps] == [0.5, 0.25, 0.75]
    assert [(step["done"], step["truncated"]) for step in steps] == [
        (False, False),
        (False, False),
        (True, True),
    ]
    record = server.http.get(episode).json()
    assert (record["rewards"], record["step_ids"]) == (rewards, [step["id"] for step in steps])


def test_a_step_after_done_is_409_but_a_repeat_of_the_last_is_not(server):
    episode, headers = reset(server), {"Idempotency-Key": "last"}
    last = act(server, episode, headers=headers, reward=1, done=True).json()
    assert (last["done"], last["truncated"]) == (True, False)
    assert error_of(act(server, episode, reward=1), 409)["code"] == "episode_done"
    assert act(server, episode, headers=headers, reward=1, done=True).json() == last


def test_of_many_steps_at_once_one_is_accepted(server):
    episode = reset(server)
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: act(server, episode, wait=0, reward=1, seconds=3), range(8)))
    assert sorted(reply.status_code for reply in replies) == [202] + [409] * 7
    assert server.http.get(f"{episode}?wait=60").json()["step_count"] == 1


def test_bad_failed_and_cancelled_steps_spend_no_attempt(server):
    episode = reset(server, max_steps=1)
    assert act(server, episode, wrong=1).status_code == 422
    assert act(server, episode, reward=1, fault="raise").json()["status"] == "failed"
    slow = act(server, episode, wait=0, reward=1, seconds=2).json()
    assert server.http.delete(f"/v1/steps/{slow['id']}").json()["status"] == "cancelled"
    assert server.http.get(episode).json()["step_count"] == 0
    assert act(server, episode, reward=0.5).json()["done"]
    assert server.http.get(episode).json()["rewards"] == [0.5]


def test_a_seed_picks_the_task(server):
    def task_of(seed):
        return server.http.post("/v1/episodes", json={"env": "debate", "seed": seed}).json()["task_id"]

    assert [task_of(seed) for seed in range(10)] == [task_of(seed) for seed in range(10)]
    assert len({task_of(seed) for seed in range(10)}) > 1


def test_a_repeated_reset_returns_the_first_episode(server):
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    first, again = (
        server.http.post("/v1/episodes", json={"env": "debate"}, headers=headers) for _ in range(2)
    )
    assert first.json() == again.json()
    assert server.http.post("/v1/episodes", json={"env": "echo"}, headers=headers).status_code == 422


def test_a_named_episode_starts_over_unless_a_step_is_in_flight(server):
    name = str(uuid.uuid4())
    episode = reset(server, episode_id=name)
    act(server, episode, wait=0, reward=1, seconds=2)
    assert server.http.post("/v1/episodes", json={"env": "echo", "episode_id": name}).status_code == 409
    assert server.http.get(f"{episode}?wait=60").json()["step_count"] == 1
    assert server.http.get(reset(server, episode_id=name)).json()["step_count"] == 0


def test_a_debate_plays_to_its_end_by_polling(server):
    episode = reset(server, env="debate", seed=3)
    remaining = []
    while not server.http.get(episode).json()["done"]:
        accepted = act(server, episode, wait=0, argument="People gain from it, because it saves time.").json()
        step = server.http.get(f"/v1/steps/{accepted['id']}?wait=60").json()
        assert step["reward"] == step["observation"]["scores"]["total"] / 10
        assert step["observation"]["judge"] == "offline"
        remaining.append(step["observation"]["attempts_remaining"])
    assert remaining == [2, 1, 0]


def test_a_refinement_episode_exports_its_rounds(server):
    episode = reset(server, env="refinement")
    assert server.http.get(f"{episode}/handoff").json()["rounds"] == []
    step = act(
        server, episode, author="Retry with the same key, because the first try may have worked."
    ).json()
    [exported] = server.http.get(f"{episode}/handoff").json()["rounds"]
    assert exported["judge"] == step["observation"]["ruling"]
    assert (exported["round_number"], exported["timestamp"]) == (1, step["finished_at"])
    assert error_of(server.http.get(f"{reset(server)}/handoff"), 422)["code"] == "no_rounds"
