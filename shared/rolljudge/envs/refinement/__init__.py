"""Improve a proposal against a critic, before a blind panel."""

from rolljudge.envs.refinement.environment import Refinement
from rolljudge.envs.refinement.models import (
    RefinementAction,
    RefinementObservation,
    RefinementState,
    RefinementTask,
)

__all__ = ["Refinement", "RefinementAction", "RefinementObservation", "RefinementState", "RefinementTask"]
