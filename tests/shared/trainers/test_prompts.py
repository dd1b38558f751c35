import pytest

from rolljudge import Client
from rolljudge.trainers.prompts import feedback_for, prompt_for


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


def test_code_feedback_shows_visible_failures_and_only_counts_hidden_ones(client):
    tests = [{"stdin": "2", "stdout": "4444"}, {"stdin": "31337", "stdout": "9999", "hidden": True}]
    episode = client.reset("code_debug", task={"buggy_code": "print('```')", "tests": tests})
    assert "````python\nprint('```')\n````" in prompt_for(episode)
    feedback = feedback_for(client.step(episode, {"code": "print(int(input()) * 111)"}))
    assert "222" in feedback
    assert feedback.endswith("hidden tests that failed: 1")
    assert "31337" not in feedback + prompt_for(episode)


@pytest.mark.parametrize(
    ("env", "task", "field", "remark"),
    [
        ("debate", {"topic": "Ban cars", "side": "AGAINST"}, "argument", "feedback"),
        ("refinement", {"question": "How do we ban cars?"}, "author", "objection"),
    ],
)
def test_a_judged_task_and_what_the_judge_said(client, env, task, field, remark):
    episode = client.reset(env, task=task)
    assert all(text in prompt_for(episode) for text in task.values())
    step = client.step(episode, {field: "Cars carry people who cannot walk."})
    assert step.observation[remark] in feedback_for(step)
