"""Argue one side of a topic before an LLM judge."""

from rolljudge.envs.debate.environment import Debate
from rolljudge.envs.debate.models import DebateAction, DebateObservation, DebateState, DebateTask

__all__ = ["Debate", "DebateAction", "DebateObservation", "DebateState", "DebateTask"]
