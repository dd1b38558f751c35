import pytest

from rolljudge.rounds.file import Entry
from rolljudge.rounds.report import build_report


def report_on(*rounds):
    rulings = [
        each if isinstance(each, str) else "author {}/10, critic {}/10".format(*each) for each in rounds
    ]
    return build_report(Entry(number, ruling) for number, ruling in enumerate(rulings, 1))


def test_an_unreadable_score_is_left_out_and_0_is_a_score():
    report = report_on((0, 10), "Both made fair points.", (8, 6), "author 7/10")
    assert (report.author_mean, report.critic_mean, report.left_out) == (5, 8, [2])


def test_no_scores_give_no_figures():
    report = report_on("Nothing yet")
    assert (report.author_mean, report.gap, report.disagreement, report.trend, report.streak) == (
        None,
        None,
        None,
        None,
        0,
    )


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ((7.4, 6), "low disagreement"),
        ((6, 7.5), "high disagreement — revisit"),
        ((4.1, 2.6), "high disagreement — revisit"),
    ],
)
def test_a_gap_of_one_and_a_half_is_high(scores, verdict):
    assert report_on(scores).disagreement == verdict


def test_opposite_rounds_cancel_in_the_gap_but_not_in_the_mean_round_gap():
    report = report_on(*[(9, 3), (3, 9)] * 3)
    assert (report.gap, report.mean_round_gap, report.oscillating) == (0, 6, True)
    assert not report_on(*[(9, 3), (3, 9)] * 3, *[(9, 3)] * 4).oscillating


@pytest.mark.parametrize(
    ("rounds", "trend", "streak", "holder"),
    [
        ([(2, 9), (8, 5), (7, 6)], "consensus forming", 2, "author"),
        ([(7, 6), (3, 9)], "disagreement growing", 1, "critic"),
        ([(5, 5), (6, 6)], "steady", 0, None),
    ],
)
def test_trend_and_streak(rounds, trend, streak, holder):
    report = report_on(*rounds)
    assert (report.trend, report.streak, report.streak_holder) == (trend, streak, holder)
