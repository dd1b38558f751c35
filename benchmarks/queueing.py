"""How the queue behaves with a long backlog, and when a worker dies."""

import time

from benchmarks.measuring import Figure, Poster, idle_ms, read_rows, reference_step
from tests.support.bodies import ECHO, echo
from tests.support.pipeline import Server, role_process, serve
from tests.support.redis_server import RedisServer
from tests.support.waiting import wait_until


def backlog(humaneval):
    rows = read_rows(humaneval)
    with (
        RedisServer("appendonly yes", "appendfsync always") as store,
        Server("api", "--redis-url", store.url, "--tasks", humaneval) as api,
    ):
        post, accept_ms = Poster(api.wait_for("/health")), []
        for batches in (1, 9):
            for _ in range(batches):
                post("/v1/batches", {"steps": [reference_step(rows[n % len(rows)]) for n in range(10_000)]})
            wait_until(lambda: not store.client().info()["aof_rewrite_in_progress"])
            accept_ms.append(idle_ms(lambda row: post("/v1/steps", reference_step(row)), rows * 4, 0))
    short, long = accept_ms
    value = f"{long:.2f} ms at 100,000 against {short:.2f} ms at 10,000 = {long / short:.2f}x"
    yield Figure("Accepting a step behind a backlog", value, "within 1.5x", long <= 1.5 * short)

    with serve("--tasks", humaneval) as server:
        post = Poster(server)
        post("/v1/batches", {"steps": [reference_step(row) for row in rows * 50]})
        behind = idle_ms(post.solve, rows[:20], 0)
    yield Figure("A single step behind a batch of 8,200", f"{behind:.0f} ms", "a few seconds", behind < 3000)


def recovery(_):
    with serve(*ECHO) as server:
        step = server.http.post("/v1/steps", json=echo(seconds=1)).json()
        server.http.post("/v1/batches", json={"steps": [echo(seconds=0.1)] * 2000})
        worker = role_process(server, "sandbox")
        time.sleep(0.3)
        killed = time.perf_counter()
        worker.kill()
        assert server.http.get(f"/v1/steps/{step['id']}?wait=300").json()["reward"] == 1
        again = time.perf_counter() - killed - 1
    yield Figure("A killed worker's step runs again after", f"{again:.1f} s", "10 s", again <= 10)
