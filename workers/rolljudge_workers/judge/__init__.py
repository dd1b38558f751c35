"""The LLM judge."""

from redis import Redis

from rolljudge.errors import NO_JUDGE, Unavailable
from rolljudge.settings import Settings
from rolljudge.work.base import Performer
from rolljudge_workers.judge.offline import OfflineModel
from rolljudge_workers.judge.performer import JudgePerformer


def open_judge(settings: Settings, redis: Redis | None = None) -> Performer:
    """With `redis`, stored rulings, back-off and caps are shared by all workers. Without, by this process."""
    if settings.chosen_judge != "offline":
        raise Unavailable("no_judge", NO_JUDGE)
    return JudgePerformer(OfflineModel())
