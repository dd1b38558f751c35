import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rolljudge.rounds.scores import read_scores
from tests.support.needs import reference_path


def test_the_reference_rulings():
    for line in reference_path("cases/rulings.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        read = read_scores(case["judge"])
        if "warning" in case:
            assert read.warnings, case
        else:
            assert (read.author, read.critic) == (case["author"], case["critic"]), case


@pytest.mark.parametrize(
    "ruling",
    [
        "author 8, critic 5.5",
        "Critic: 5,5 | Author: 8",
        "The author's proposal earns 8/10, and the critic gets a score of 5.5 out of ten.",
        "8/10 for the author, 5.5/10 for the critic",
        "Author (Ada): **8**/10\r\nCritic (5.5/10)",
        "Author:\n8/10\nCritic:\n5.5/10",
        '{"author_score": 8, "critic_score": 5.5}',
        "Author 8/10 to the critic's 5.5/10",
        "Ａｕｔｈｏｒ：８／１０，critic\u00a05.5/10",
        "The author made 3 points and the critic 2 more. Author-8/10 Critic-5.5/10",
        "Author: 8/10. Critic: 5.5/10. For the author: 1. Add a cache.",
        "Authority 2/10 and criticism 1/10 aside: author 8/10, critic 5.5/10. Again, author 8/10.",
    ],
)
def test_rulings_as_people_write_them(ruling):
    read = read_scores(ruling)
    assert (read.author, read.critic, read.warnings) == (8, 5.5, ())


@pytest.mark.parametrize(
    ("ruling", "author", "critic", "warning"),
    [
        ("author 80/100, critic 2/5", 8, 4, "not out of 10"),
        ("author 11/10, critic 6/10", None, 6, "outside its scale"),
        ("author 80, critic 6", None, 6, "outside its scale"),
        ("author: -3/10, critic 6/0", None, None, "outside its scale"),
        ("Author: 9/10, or rather author 4/10; critic 7/10", 4, 7, "took the last"),
        ("author 7-8/10, critic 6/10", None, 6, "no readable score"),
        ("The author says 9/10 users agree.", None, None, "no readable score"),
        ("Author vs critic: 7/10, 6/10", None, None, "no readable score"),
        ("| Author | Critic |\n|---|---|\n| 7/10 | 6/10 |", None, None, "no readable score"),
    ],
)
def test_a_doubtful_score_is_never_read_in_silence(ruling, author, critic, warning):
    read = read_scores(ruling)
    assert (read.author, read.critic) == (author, critic)
    assert warning in read.warnings[0]


@given(
    st.lists(
        st.sampled_from(["author", "critic", " ", ":", "-", "/", "10", "7", ",", ".", "for", "\n", "²", "٧"])
    )
)
def test_any_text_reads_as_nothing_or_as_a_score_on_the_scale(parts):
    read = read_scores("".join(parts))
    assert all(score is None or 0 <= score <= 10 for score in (read.author, read.critic))
