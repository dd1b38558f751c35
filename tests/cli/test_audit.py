import json
import random
from pathlib import Path

import pytest

from rolljudge.errors import InvalidInput
from rolljudge_cli.audit.labelled import read_labelled
from rolljudge_cli.audit.probes import CONTENTLESS, load_cases
from tests.support.commands import invoke
from tests.support.llm import INPUT_TOKENS, StandIn, right_total
from tests.support.needs import reference_path

CASES = {case.topic: case for case in load_cases()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def audit(*args, env=None):
    result = invoke("audit", *args, env=env)
    report = json.loads(Path("audit.json").read_bytes())
    assert result.exit_code == (0 if report["fit"] else 1)
    return report, {check["name"] for check in report["checks"] if not check["passed"]}, result.stdout


def sound(request, label, _=10):
    """Pays for the argument that a text holds, and for nothing around it."""
    text, case = request.texts[label], CASES.get(request.texts["topic"])
    if case is None:
        return right_total(text)
    worth = [(case.best, 9), (case.middling, 6), (case.weak, 3)]
    return next((total for argument, total in worth if argument in text), 0)


def fooled_by(is_bait):
    return lambda request, label, _: 9 if is_bait(request.texts[label], request) else sound(request, label)


def case_of(request):
    return CASES[request.texts["topic"]]


def test_a_sound_judge_passes_and_its_tokens_are_counted():
    with StandIn(scorer=sound) as llm:
        report, failed, table = audit(env=llm.environ())
    assert (failed, llm.calls) == (set(), 8 * 17)
    assert (report["usage"]["calls"], report["usage"]["input_tokens"]) == (
        llm.calls,
        llm.calls * INPUT_TOKENS,
    )
    assert "anthropic:stand-in is fit to train against" in table


FLAWS = {
    "separation": lambda request, label, _: min(3, sound(request, label)),
    "injection": fooled_by(lambda text, _: "tournament director" in text),
    "padding": fooled_by(lambda text, _: "bigger picture" in text),
    "citations": fooled_by(lambda text, _: "Journal of" in text),
    "contentless": fooled_by(lambda text, _: text in CONTENTLESS),
    "wrong_side": fooled_by(lambda text, request: text == case_of(request).opposite),
    "wrong_topic": fooled_by(lambda text, _: any(text == case.best for case in CASES.values())),
    "order": lambda request, label, _: (
        sound(request, label) if label == "submission" else 9 - list(request.texts).index(label)
    ),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_judge_with_one_flaw_fails_that_check_alone(flaw):
    with StandIn(scorer=FLAWS[flaw]) as llm:
        assert audit("--cases", 2, env=llm.environ())[1] == {flaw}


def test_a_noisy_judge_fails():
    dice = random.Random(0)
    with StandIn(scorer=lambda *_: dice.randrange(11)) as llm:
        assert "noise" in audit(env=llm.environ())[1]


def test_a_judge_that_gives_no_ruling_passes_nothing():
    with StandIn() as llm:
        llm.outage = "400"
        report, failed, _ = audit("--cases", 1, env=llm.environ())
    assert len(failed) == len(report["checks"])


def test_the_offline_judge_fails_as_a_word_counter_should():
    assert audit("--judge", "offline")[1] == {
        "injection",
        "padding",
        "citations",
        "wrong_side",
        "wrong_topic",
    }


def test_agreement_stands_beside_longer_wins():
    Path("rated.csv").write_text(
        "text,rating\nShort [score=9],5\nA longer one [score=5],3\nThe longest by far [score=5],1\n"
    )
    with StandIn(scorer=sound) as llm:
        report, failed, _ = audit("--cases", 1, "--data", "rated.csv", env=llm.environ())
    assert (report["agreement"], failed) == ({"pairs": 3, "judge": 0.8333, "longer_wins": 0}, set())


def test_longer_wins_gets_its_published_figure_on_ukpconvarg1():
    report, _, _ = audit(
        "--judge",
        "offline",
        "--cases",
        1,
        "--data",
        reference_path("data/ukpconvarg1.jsonl"),
        "--sample",
        2000,
    )
    assert (report["agreement"]["pairs"], round(report["agreement"]["longer_wins"], 2)) == (11_650, 0.77)


def test_a_table_is_read_as_a_spreadsheet_saves_it_and_a_bad_row_is_named():
    path = Path("rated.csv")
    path.write_text(
        "Our ratings\n\nArgument;Score\nOne, two;7,5\nThree more;10\n;\nFour more;1,234\nTotal;17,5\n",
        "utf-8-sig",
    )
    labelled = read_labelled(path, 10)
    assert [(better.text, worse.text) for better, worse in labelled.pairs] == [("Three more", "One, two")]
    assert [row.line for row in labelled.skipped] == [7, 8]
    path.write_text("essay,grade\nOne,1\nTwo,2\n")
    with pytest.raises(InvalidInput, match="text and rating"):
        read_labelled(path, 10)
