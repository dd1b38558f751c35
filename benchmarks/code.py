"""Scoring HumanEval's reference solutions through HTTP, against running them with no service."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.measuring import (
    Figure,
    Poster,
    idle_ms,
    in_turns,
    per_second,
    read_rows,
    reference_step,
    seconds,
)
from rolljudge.settings import Settings
from tests.support.pipeline import serve

CORES = os.cpu_count()
REUSED = ("--sandbox", "docker", "--runs-per-container", 500)
IN_FLIGHT = 32


def _run(command, row):
    program = f"{row['prompt']}{row['canonical_solution']}\n{row['test']}\ncheck({row['entry_point']})"
    subprocess.run([*command, "-c", program], check=True, stdout=subprocess.DEVNULL)


def _quickest_python(rows):
    """The baseline gets the best interpreter here, outside any virtual environment."""
    found = [path for path in (Path(sys.executable).resolve(), Path("/usr/bin/python3")) if path.exists()]
    return min((partial(_run, [path]) for path in found), key=lambda run: idle_ms(run, rows[:20], 0))


def _as_one_batch(post, rows):
    def submit():
        batch = post("/v1/batches?wait=600", {"steps": [reference_step(row) for row in rows]})
        assert all(step["reward"] == 1 for step in batch["steps"])

    return len(rows) / seconds(submit)


def _against(name, ours, theirs, unit, baseline):
    return name, f"{ours:.1f} against {theirs:.1f} {unit} for {baseline} = {ours / theirs:.2f}x"


def reused_containers(humaneval):
    rows = read_rows(humaneval)
    bare = _quickest_python(rows)
    for label, flags in (("Reused containers", REUSED), ("process", ())):
        with serve("--tasks", humaneval, *flags) as server:
            post = Poster(server)
            per_second(post.solve, rows, IN_FLIGHT)
            theirs, singly, batched, their_ms, our_ms = in_turns(
                3,
                partial(per_second, bare, rows * 2, CORES),
                partial(per_second, post.solve, rows * 5, IN_FLIGHT),
                partial(_as_one_batch, post, rows * 5),
                partial(idle_ms, bare, rows[::3], 0.05),
                partial(idle_ms, post.solve, rows[::3], 0.05),
            )
        for how, ours in (("a request each", singly), ("in batches", batched)):
            rate = _against(f"{label}, {how}", ours, theirs, "submissions/s", "bare python")
            yield Figure(*rate, "2x", ours >= 2 * theirs if flags else None)
        latency = _against(f"{label}, idle latency", our_ms, their_ms, "ms", "bare python")
        yield Figure(*latency, "under 1x", our_ms < their_ms if flags else None)


def container_each(humaneval):
    rows = read_rows(humaneval)
    docker_run = partial(
        _run, ["docker", "run", "--rm", "--network", "none", Settings().sandbox_image, "python3"]
    )
    with serve("--tasks", humaneval, "--sandbox", "docker") as server:
        post = Poster(server)
        # These first runs use up the containers that were started ahead, so that they flatter no rate.
        per_second(post.solve, rows[:16], CORES)
        ours = per_second(post.solve, rows, CORES)
        our_ms = idle_ms(post.solve, rows[::8], 1)
    theirs = per_second(docker_run, rows[::2], CORES)
    their_ms = idle_ms(docker_run, rows[::8], 0.2)
    rate = _against("A container each", ours, theirs, "submissions/s", "docker run")
    yield Figure(*rate, "1.5x", ours >= 1.5 * theirs)
    latency = _against("A container each, idle latency", our_ms, their_ms, "ms", "docker run")
    yield Figure(*latency, "under 0.1x", our_ms <= their_ms / 10)
