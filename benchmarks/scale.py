"""Many slow calls, many sockets and many tasks at once."""

import asyncio
import json
import statistics
import threading
import time

from websockets.asyncio.client import connect

from benchmarks.measuring import Figure, Poster, idle_ms, read_rows, seconds
from benchmarks.memory import argument_step, megabytes
from tests.support.llm import StandIn, right_reward
from tests.support.pipeline import role_process, serve

SOCKETS = 2000
TASKS = 100_000


def slow_judge(_):
    with StandIn(delay=1) as llm, serve("--judge-concurrency", 200, env=llm.environ()) as server:
        post = Poster(server)

        def score(count):
            bodies = [argument_step() for _ in range(count)]
            steps = post("/v1/batches?wait=600", {"steps": bodies})["steps"]
            assert [step["reward"] for step in steps] == [
                right_reward(body["action"]["argument"]) for body in bodies
            ]

        score(200)
        rate = 4000 / seconds(score, 4000)
    value = f"{rate:.0f} steps/s of a possible 200 = {rate / 200:.2f}x"
    yield Figure("One judge worker, replies in 1 s", value, "160 steps/s", rate >= 160)


def many_sockets(_):
    async def play(url, all_open):
        async with connect(url, proxy=None, open_timeout=120, ping_interval=None) as socket:
            await all_open.wait()
            await socket.send(json.dumps({"type": "reset", "episode": {"env": "debate"}}))
            episode = json.loads(await socket.recv())["episode"]
            step = {"done": False}
            while not step["done"]:
                body = {"action": argument_step()["action"]}
                await socket.send(
                    json.dumps({"type": "submit", "episode_id": episode["episode_id"], "step": body})
                )
                accepted = json.loads(await socket.recv())
                assert accepted["type"] == "accepted", accepted
                step = json.loads(await socket.recv())["step"]
                assert step["reward"] == right_reward(body["action"]["argument"]), step

    async def play_all(server):
        all_open, api, peak = asyncio.Barrier(SOCKETS), role_process(server, "api"), 0
        url = f"ws://127.0.0.1:{server.port}/v1/stream"
        plays = [asyncio.wait_for(play(url, all_open), 600) for _ in range(SOCKETS)]
        playing = asyncio.gather(*plays, return_exceptions=True)
        while not playing.done():
            peak = max(peak, megabytes([api]))
            await asyncio.sleep(0.2)
        return [error for error in playing.result() if error], peak

    with StandIn(delay=0.2) as llm, serve(env=llm.environ()) as server:
        errors, peak = asyncio.run(play_all(server))
    value = f"{len(errors)} errors{f' ({errors[0]!r})' if errors else ''}, API at most {peak:.0f} MB"
    yield Figure(
        f"{SOCKETS:,} sockets, an episode each", value, "0 errors, under 500 MB", not errors and peak < 500
    )


def many_tasks(humaneval):
    rows = read_rows(humaneval)[::3]
    with serve("--tasks", humaneval) as server:
        post = Poster(server)

        def add_all():
            for start in range(0, TASKS, 5000):
                tests = [
                    [{"code": f"assert f({n}) == {n + k}"} for k in range(4)]
                    for n in range(start, start + 5000)
                ]
                tasks = [{"entry_points": ["f"], "tests": each} for each in tests]
                post("/v1/envs/code_debug/tasks", {"tasks": tasks})

        def page(offset):
            assert len(server.http.get(f"/v1/envs/code_debug/tasks?offset={offset}").json()["tasks"]) == 100

        idle_ms(post.solve, rows, 0)
        before, started, meanwhile = idle_ms(post.solve, rows, 0.05), time.perf_counter(), []
        (adding := threading.Thread(target=add_all)).start()
        while adding.is_alive():
            meanwhile.append(idle_ms(post.solve, rows[:1], 0.05))
        loading = time.perf_counter() - started
        after, paging = idle_ms(post.solve, rows, 0.05), idle_ms(page, range(0, TASKS, 5000), 0)
    yield Figure(f"{TASKS:,} tasks", f"added in {loading:.0f} s; a page of 100 takes {paging:.1f} ms")
    during = statistics.median(meanwhile)
    value = f"{before:.1f} ms before, {during:.1f} ms while they load, {after:.1f} ms after = {after / before:.2f}x"
    yield Figure(f"A step beside {TASKS:,} tasks", value)
