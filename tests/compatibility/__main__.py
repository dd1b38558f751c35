"""`python -m tests.compatibility`: keep what this version stores, for every later one to open."""

import tarfile
import tempfile
from pathlib import Path

import rolljudge
from tests.support.commands import run_command
from tests.support.pipeline import serve

TASK = {"task_id": "double", "entry_points": ["double"], "tests": [{"code": "assert double(2) == 4"}]}
# The catalog keeps a task of this size in parts.
LARGE_TASK = {"task_id": "large", "tests": [{"stdin": "1" * 5_000_000, "stdout": "5000000"}]}
# Redis stores the moment at which each record expires.
FIFTY_YEARS = 50 * 365 * 86_400


def record(kept):
    kept.mkdir()
    with tempfile.TemporaryDirectory() as data:
        with (
            serve("--data-dir", data, "--judge", "offline", "--retention", FIFTY_YEARS) as server,
            rolljudge.Client(server.url) as client,
        ):
            client.add_tasks("code_debug", [TASK, LARGE_TASK])
            client.step(
                client.reset("code_debug", task_id="double", episode_id="code"), {"code": "double = abs"}
            )
            debate = client.reset("debate", task={"topic": "Tea is best", "side": "FOR"}, episode_id="debate")
            client.step(debate, {"argument": "Tea is best, because it calms."})
            step = {"env": "code_debug", "task_id": "double", "action": {"code": "double = abs"}}
            client.wait_batch(client.submit_batch([step, {"env": "none"}], idempotency_key="kept"))
        with tarfile.open(kept / "data.tar.gz", "w:gz") as packed:
            for name in ("appendonlydir", "archive"):
                packed.add(Path(data, name), name)
    run_command("rounds", "add", "--demo", cwd=kept).check_returncode()


record(Path(__file__).parent / rolljudge.__version__)
