"""Celery's settings, shared by the API that sends tickets and the workers that take them."""

from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from rolljudge.store.connection import TIMEOUT_SECONDS, SentinelUrl
from rolljudge.work.base import Queue

TICKET_TASK = "rolljudge.take_turn"


def celery_queue(queue: Queue) -> str:
    """`lua/queues.lua` reads the length of this list."""
    return f"rolljudge.{queue}"


def celery_config(redis_url: str) -> dict[str, Any]:
    url, transport = _broker(redis_url)
    return {
        # These two, unlike `broker_url`, are not overridden by another app's CELERY_BROKER_URL.
        "broker_read_url": url,
        "broker_write_url": url,
        "broker_transport_options": transport
        | {
            # Celery's own redelivery both loses and repeats messages. The sweep does that job.
            "ack_emulation": False,
            "socket_timeout": TIMEOUT_SECONDS + 2,
            "socket_connect_timeout": 2,
            "socket_keepalive": True,
        },
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        # Together these keep a worker from holding more tickets than it has threads.
        "task_acks_late": True,
        "worker_prefetch_multiplier": 1,
        "worker_enable_prefetch_count_reduction": False,
        # With remote control on, a restart of Redis can crash the worker.
        "worker_enable_remote_control": False,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
        "task_ignore_result": True,
        "task_publish_retry": False,
    }


def _broker(redis_url: str) -> tuple[str, dict[str, Any]]:
    """kombu spells sockets and sentinels its own way, and checks no certificate unless told to."""
    parts = urlsplit(redis_url)
    query = dict(parse_qsl(parts.query))
    if parts.scheme == "unix":
        return f"redis+socket://{parts.netloc}{parts.path}?virtual_host={query.get('db', 0)}", {}
    if parts.scheme == "sentinel":
        target = SentinelUrl.parse(redis_url)
        login = (
            f"{quote(target.username or '', safe='')}:{quote(target.password, safe='')}@"
            if target.password
            else ""
        )
        urls = [f"sentinel://{login}{host}:{port}/{target.db}" for host, port in target.sentinels]
        return ";".join(urls), {
            "master_name": target.master,
            "sentinel_kwargs": {"password": target.sentinel_password},
        }
    tls = {name: value for name, value in query.items() if name.startswith("ssl_")}
    if parts.scheme == "rediss":
        tls.setdefault("ssl_cert_reqs", "required")
    database = query.get("db") or parts.path.strip("/") or 0
    return f"{parts.scheme}://{parts.netloc}/{database}?{urlencode(tls)}".removesuffix("?"), {}
