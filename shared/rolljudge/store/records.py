"""Turns what `lua/read.lua` returns into the API's records. Lua writes a missing field as false."""

from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json

from rolljudge.models import Batch, Delivery, Step, StepDetail
from rolljudge.store.scripts import check_format

_DELIVERY_STATUS = {"queued": "pending", "running": "pending"}


def parse_records(reply: str) -> list[Step | Batch | None]:
    return [
        (_batch(found) if found["size"] else _step(found)) if found else None for found in from_json(reply)
    ]


def moment(milliseconds: str | int) -> datetime:
    return datetime.fromtimestamp(int(milliseconds) / 1000, UTC)


def _batch(found: dict[str, Any]) -> Batch:
    check_format(found["format"])
    steps = [_step(step) for step in found["steps"]]
    return Batch(id=found["id"], done=found["remaining"] == "0", steps=steps, webhook=_delivery(found))


def _step(found: dict[str, Any]) -> Step:
    check_format(found["format"])
    values = from_json(found["result"]) if found["result"] else {}
    values |= {name: found[name] for name in ("task_id", "episode_id") if found[name]}
    values |= {name: from_json(found[name]) for name in ("metadata", "action") if found.get(name)}
    values |= {
        f"{name}_at": moment(found[name]) for name in ("accepted", "started", "finished") if found[name]
    }
    if found["status"] == "failed":
        values["error"] = {"code": found["code"], "message": found["message"]}
    model = StepDetail if "action" in values else Step
    return model(id=found["id"], env=found["env"], status=found["status"], webhook=_delivery(found), **values)


def _delivery(found: dict[str, Any]) -> Delivery | None:
    if not (hook := found["webhook"]):
        return None
    return Delivery(
        url=hook["url"],
        status=_DELIVERY_STATUS.get(hook["status"], hook["status"]),
        attempts=hook["token"] or 0,
        last_error=hook["message"] or None,
    )
