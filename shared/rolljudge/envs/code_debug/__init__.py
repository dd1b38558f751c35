"""The `code_debug` environment: fix Python until its tests pass."""

from rolljudge.envs.code_debug.env import CodeDebug
from rolljudge.envs.code_debug.models import CodeTask, DebugAction, DebugObservation, DebugState

__all__ = ["CodeDebug", "CodeTask", "DebugAction", "DebugObservation", "DebugState"]
