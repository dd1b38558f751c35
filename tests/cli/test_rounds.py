"""`rolljudge rounds` and `rolljudge refine`."""

import itertools
import json
import re
from pathlib import Path

import pytest

from rolljudge.errors import InvalidInput, Unavailable
from tests.support.commands import invoke


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*args, typed=None, llm=None):
    result = invoke(*args, env=llm.environ() if llm else None, stdin=typed)
    assert result.exit_code == 0, result.output
    return result


def saved():
    return json.loads(Path("handoff.json").read_bytes())["rounds"]


def test_three_demo_rounds_and_a_fourth():
    for _ in range(3):
        run("rounds", "add", "--demo")
    assert "Gap: 1.00 (low disagreement)" in run("rounds", "report").stdout
    run("rounds", "add", "--author", "A plan", "--critic", "A flaw", "--judge", "author 3/10, critic 9/10")
    report = json.loads(run("rounds", "report", "--json").stdout)
    assert (report["author_mean"], report["critic_mean"], report["gap"]) == (6, 6.75, 0.75)
    table = run("rounds", "report", "--plot", "scores.svg").stdout
    assert re.search(r"^ +4 +3.00 +9.00 +6.00 +critic$", table, re.MULTILINE)
    assert "disagreement growing" in table
    assert "critic (average 6.75)" in Path("scores.svg").read_text()


def test_add_asks_for_the_texts_and_the_report_names_a_round_with_no_score():
    assert "no readable score" in run("rounds", "add", typed="A plan\nA flaw\nBoth are fair.\n").stderr
    assert [saved()[0][key] for key in ("author", "critic", "judge")] == [
        "A plan",
        "A flaw",
        "Both are fair.",
    ]
    assert "Round 1 is left out" in run("rounds", "report").stdout


def test_the_llm_rules_where_the_ruling_is_left_out(llm):
    run(
        "rounds",
        "add",
        "--author",
        "A plan [score=8]",
        "--critic",
        "A flaw [score=3]",
        "--question",
        "Why?",
        llm=llm,
    )
    run("rounds", "add", typed="A plan [score=2]\nA flaw [score=3]\n\n", llm=llm)
    assert [each["judge"].splitlines()[-1] for each in saved()] == [
        "Score: author 8/10, critic 3/10.",
        "Score: author 2/10, critic 3/10.",
    ]
    assert llm.requests[-1].texts["question"] == "Why?"
    run("rounds", "add", "--author", "A plan", "--critic", "A flaw", "--judge", "offline")
    assert saved()[-1]["judged_by"] == "offline"


def test_with_no_llm_typed_texts_are_not_lost_and_flags_save_nothing():
    with pytest.raises(Unavailable, match="No judge"):
        run("rounds", "add", "--author", "A plan", "--critic", "A flaw")
    assert not Path("handoff.json").exists()
    run("rounds", "add", typed="A plan\nA flaw\n\nauthor 1/10, critic 2/10\n")
    assert saved()[0]["author"] == "A plan"


def test_a_damaged_file_stops_refine_before_any_call(llm):
    Path("handoff.json").write_text("{")
    with pytest.raises(InvalidInput, match="left as it is"):
        run("refine", "Why?", llm=llm)
    assert llm.calls == 0


def script_author(llm, totals):
    drafts = (f"Draft {number} \x1b[2J[score={total}]" for number, total in enumerate(totals, 1))
    llm.writer = lambda request: (
        next(drafts) if "the author" in request.body["system"] else "A flaw [score=5]"
    )


def test_refine_stops_when_one_answer_has_won_three_rounds_running(llm):
    script_author(llm, [4, 3, 8, 8, 6])
    result = run("refine", "How should passwords be stored?", llm=llm)
    assert result.stdout == "Draft 3 [2J[score=8]\n"
    assert "Converged. The answer of round 3 stands." in result.stderr
    assert [each["outcome"][0] for each in saved()[1:]] == ["0", "3", "0", "0"]
    assert json.loads(run("rounds", "report", "--json").stdout)["author_mean"] == 5.8


def test_refine_stops_when_the_winner_keeps_changing(llm):
    script_author(llm, itertools.count(1))
    assert "oscillation" in run("refine", "Why?", "--panel", "1", llm=llm).stderr
    assert len(saved()) == 7


def test_a_judge_that_prefers_the_first_text_never_unseats_the_incumbent(llm):
    script_author(llm, itertools.repeat(5))
    llm.scorer = lambda request, label, _: 9 if list(request.texts)[1] == label else 2
    assert run("refine", "Why?", llm=llm).stdout.startswith("Draft 1 ")
