from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from rolljudge_workers.webhook import schedule


def test_retries_span_more_than_a_day():
    assert sum(schedule.delay(retries) for retries in range(schedule.RETRIES)) > 29 * 3600


def test_retry_after_is_honoured_as_seconds_or_as_a_date_up_to_a_day():
    assert schedule.delay(0, "120") == 120
    assert 500 < schedule.delay(0, format_datetime(datetime.now(UTC) + timedelta(seconds=600))) <= 600
    assert schedule.delay(0, "9" * 400) == 86_400


@pytest.mark.parametrize("header", ["soon", "-5", "nan", "", "Mon, 1 Jan 2001 00:00:00"])
def test_an_unreadable_retry_after_is_ignored(header):
    assert 1 <= schedule.delay(0, header) <= 1.2
