"""Calls the provider until a reply can be used."""

import logging
import random
import time
from uuid import uuid4

from rolljudge.errors import RetryLater, WorkFailed
from rolljudge.store.throttle import Caps, Ending, Throttle
from rolljudge.work.base import Call
from rolljudge_workers.judge.gate import PATIENCE_SECONDS, UNAVAILABLE, Gate
from rolljudge_workers.judge.prompts import Prompt, UnreadableReply
from rolljudge_workers.judge.provider import Completion, Provider, ProviderFault

log = logging.getLogger(__name__)

# With one reply in three unusable at random, 16 tries lose one call in 43 million.
UNUSABLE_TRIES = 16
# A refusal is about the text, and seldom passes.
REFUSAL_TRIES = 8
_CHARS_PER_TOKEN = 3
_REPLY_TOKENS = 300


class Caller:
    def __init__(self, provider: Provider, throttle: Throttle, caps: Caps) -> None:
        self._provider = provider
        self._throttle = throttle
        self._gate = Gate(throttle, caps)
        self._flying: set[str] = set()

    def call(self, prompt: Prompt) -> list[Call]:
        """Each call that cost tokens, the usable one last. Raises `RetryLater` or `WorkFailed`."""
        discarded: list[Call] = []
        stops: list[str] = []
        while True:
            completion = self._complete(prompt, roomy="cut_short" in stops)
            call = Call(
                purpose=prompt.purpose,
                model=completion.model,
                prompt=prompt.text,
                reply=completion.text,
                input_tokens=completion.input_tokens,
                output_tokens=completion.output_tokens,
            )
            if not (flaw := _flaw(prompt, completion)):
                return [*discarded, call]
            log.debug("Discarded a reply of the judge: %s", flaw)
            discarded.append(call.model_copy(update={"purpose": "discarded", "prompt": ""}))
            stops.append(completion.stop)
            _give_up_if_hopeless(stops, f"{flaw}: {call.reply[:100]!r}")

    def renew(self) -> None:
        if tickets := self._flying.copy():
            self._throttle.renew(tickets)

    def _complete(self, prompt: Prompt, roomy: bool) -> Completion:
        """Retry what passes, for as long as a thread may wait."""
        started, longest_wait = time.monotonic(), 0.1
        while True:
            try:
                return self._complete_once(prompt, roomy)
            except ProviderFault as fault:
                log.debug("A call to the judge failed: %s", fault.reason)
                if fault.kind == "rejected":
                    raise WorkFailed("judge_rejected", fault.reason) from None
                if fault.kind == "blocked":
                    continue  # The gate now holds every call, and tells the operator.
                if time.monotonic() - started > PATIENCE_SECONDS:
                    raise RetryLater(UNAVAILABLE, fault.reason, random.uniform(0.5, 1.5)) from None
                time.sleep(random.uniform(longest_wait / 2, longest_wait))
                longest_wait = min(2 * longest_wait, 1.0)

    def _complete_once(self, prompt: Prompt, roomy: bool) -> Completion:
        ticket = uuid4().hex
        with self._gate.passage(ticket, len(prompt.text) // _CHARS_PER_TOKEN + _REPLY_TOKENS):
            self._flying.add(ticket)
            ending = Ending("failed", reason="The call to the judge broke off.")
            try:
                completion = self._provider.complete(prompt, roomy)
                ending = Ending("answered", tokens=completion.input_tokens + completion.output_tokens)
                return completion
            except ProviderFault as fault:
                kind = "answered" if fault.kind == "rejected" else fault.kind
                ending = Ending(kind, retry_after=fault.retry_after, reason=fault.reason)
                raise
            finally:
                self._flying.discard(ticket)
                self._throttle.settle(ticket, ending)


def _flaw(prompt: Prompt, completion: Completion) -> str | None:
    if completion.stop != "finished":
        return f"it stopped with {completion.stop_reason[:50]!r}"
    try:
        prompt.check(completion.text)
    except UnreadableReply as problem:
        return str(problem)
    return None


def _give_up_if_hopeless(stops: list[str], flaw: str) -> None:
    if stops[-1] == "too_long":
        raise WorkFailed(
            "judge_rejected", "The text does not fit the judge's context. Use a model with a larger one."
        )
    if stops.count("refused") >= REFUSAL_TRIES:
        raise WorkFailed("judge_refused", f"The judge's model refused this text {REFUSAL_TRIES} times.")
    if len(stops) >= UNUSABLE_TRIES:
        raise WorkFailed(
            "judge_unreadable",
            f"None of {len(stops)} replies of the judge could be used. Of the last, {flaw}. "
            "Use a stronger model, on a server that enforces a JSON schema.",
        )
