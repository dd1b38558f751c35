"""Rounds of author, critic and judge, as `handoff.json` holds them."""

from rolljudge.rounds.handoff import Handoff, Round, export_episode

__all__ = ["Handoff", "Round", "export_episode"]
