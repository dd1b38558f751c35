import contextlib

import pytest

from rolljudge.settings import Settings
from rolljudge_workers.judge import open_judge
from tests.support.llm import StandIn


@pytest.fixture
def llm():
    with StandIn() as running:
        yield running


@pytest.fixture
def judge(llm):
    with contextlib.closing(open_judge(Settings(**llm.settings()))) as opened:
        yield opened


@pytest.fixture
def offline():
    return open_judge(Settings(judge="offline"))
