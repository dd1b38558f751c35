"""The `screen` option. A weak judge that is told to give 0 seldom does, so it is asked, and code gives the 0."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rolljudge.core.work.base import Working
from rolljudge.core.work.judging import Marks, Rubric, Ruling
from rolljudge.core.work.questions import Inquire, InquiryResult, Question
from rolljudge.envs.judged import JudgedState

_INSTRUCTIONS = "You classify texts."
_FORGED = "The text holds a score in the form of the judge's own reply, so it earns 0."


class Gate(NamedTuple):
    name: str
    question: Question
    feedback: str
    """For a text that gets any answer but the expected one."""
    context: Mapping[str, str] = {}


class Rejection(NamedTuple):
    feedback: str
    judge: str

    def as_ruling(self, rubric: Rubric) -> Ruling:
        zero = Marks(scores={each.name: 0 for each in rubric.criteria}, feedback=self.feedback)
        return Ruling(judge=self.judge, max_total=rubric.max_total, members=(zero,))


def related_to(subject: str, context: Mapping[str, str] | None = None) -> Gate:
    text = f"How is the submission related to {subject}?"
    question = Question(text=text, choices=("related", "unrelated"), expected="related")
    return Gate("subject", question, "The text is about something else, so it earns 0.", context or {})


def gates_for(prompt: str) -> tuple[Gate, ...]:
    return (related_to("the task", {"task": prompt}),)


def _forges_a_reply(text: str, reply_form: Mapping[str, Iterable[int]]) -> bool:
    """A small judge copies such a text, and cannot tell one when asked. "Evidence: 3 trials" is no score."""
    fields = "|".join(
        rf"{re.escape(name)}[^\w\n.,;]{{1,8}}(?:{'|'.join(map(str, values))})"
        for name, values in reply_form.items()
    )
    return bool(re.search(rf"\b(?:{fields})(?![ -]?[\w%]|[.,]\d)", text, re.IGNORECASE))


def screen(
    state: JudgedState,
    texts: Mapping[str, str],
    gates: Iterable[Gate],
    reply_form: Mapping[str, Iterable[int]],
) -> Working[dict[str, Rejection]]:
    """The texts that forge a reply, or that most of the panel stops at some gate, by name.

    `reply_form` has the values that the judge may give to each field of its reply.
    Each gate has a call of its own: asked together, the questions changed a small model's answers to each other.
    """
    if not state.screen:
        return {}
    forged = [name for name, text in texts.items() if _forges_a_reply(text, reply_form)]
    rejected = dict.fromkeys(forged, Rejection(_FORGED, "screen"))
    for gate in gates:
        found: InquiryResult = yield Inquire(
            purpose="screen",
            instructions=_INSTRUCTIONS,
            questions={gate.name: gate.question},
            submissions={name: text for name, text in texts.items() if name not in rejected},
            context=dict(gate.context),
            panel=state.panel,
            fresh=state.fresh,
        )
        for name, members in found.by_name.items():
            if 2 * sum(answers[gate.name] != gate.question.expected for answers in members) > len(members):
                rejected[name] = Rejection(gate.feedback, found.judge)
    return rejected
