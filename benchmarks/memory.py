"""What steps cost in memory: in our processes, and in Redis."""

import itertools
import uuid

import psutil
import redis

from benchmarks.code import IN_FLIGHT, REUSED
from benchmarks.measuring import Figure, Poster, per_second, read_rows, reference_step
from tests.support.llm import StandIn
from tests.support.pipeline import serve


def megabytes(processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def argument_step(_=None):
    argument = (
        f"Tea calms the mind, as cup {uuid.uuid4()} shows. " + "It also costs less than coffee does. " * 25
    )
    return {
        "env": "debate",
        "task": {"topic": "Tea beats coffee", "side": "FOR"},
        "action": {"argument": argument},
    }


def after_many_steps(humaneval):
    rows = list(itertools.islice(itertools.cycle(read_rows(humaneval)), 5000))
    with StandIn() as llm, serve("--tasks", humaneval, *REUSED, env=llm.environ()) as server:
        parent, post, sizes = psutil.Process(server.process.pid), Poster(server), []
        for _ in range(4):
            per_second(post.solve, rows, IN_FLIGHT)
            children = [child for child in parent.children(recursive=True) if "redis" not in child.name()]
            sizes.append(megabytes([parent, *children]))
    value = f"{', '.join(f'{size:.0f}' for size in sizes)} MB after each 5,000 of 20,000 steps"
    yield Figure("serve and its children", value, "under 600 MB, flat", sizes[-1] < min(600, sizes[0] * 1.05))


def redis_per_step(humaneval):
    rows = read_rows(humaneval)
    kinds = {
        "code": [reference_step(row) for row in rows * 20],
        "debate": [argument_step() for _ in range(3000)],
    }
    with StandIn() as llm, serve("--tasks", humaneval, env=llm.environ()) as server:
        store, post = redis.Redis.from_url(f"unix://{server.folder}/.rolljudge/redis.sock"), Poster(server)
        per_second(post.solve, rows, IN_FLIGHT)
        for kind, bodies in kinds.items():
            before = store.info()
            per_second(lambda body: post("/v1/steps?wait=600", body), bodies, IN_FLIGHT)
            after = store.info()
            cpu = sum(after[name] - before[name] for name in ("used_cpu_user", "used_cpu_sys")) / len(bodies)
            size = (after["used_memory"] - before["used_memory"]) / len(bodies)
            yield Figure(f"Redis for one {kind} step", f"{cpu * 1000:.2f} ms of CPU, {size:,.0f} bytes")
