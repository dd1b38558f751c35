"""Each fault breaks one thing, and puts it back as a supervisor would."""

import signal
import time

PAST_A_LEASE = 8


def _restart(cluster, role, kill):
    cluster.note_descendants(role)
    kill()
    time.sleep(0.5)
    role.start()


def kill_sandbox_worker(cluster, random):
    worker = random.choice(cluster.workers[3:])
    _restart(cluster, worker, worker.kill)


def kill_judge_worker(cluster, random):
    worker = random.choice(cluster.workers[:2])
    _restart(cluster, worker, worker.kill)


def kill_webhook_worker(cluster, random):
    _restart(cluster, cluster.workers[2], cluster.workers[2].kill)


def drain_worker(cluster, random):
    worker = random.choice(cluster.workers)
    _restart(cluster, worker, worker.stop)


def freeze_workers(cluster, random):
    frozen = [random.choice(cluster.workers[:2]), random.choice(cluster.workers[3:])]
    for worker in frozen:
        worker.process.send_signal(signal.SIGSTOP)
    time.sleep(PAST_A_LEASE)
    for worker in frozen:
        worker.process.send_signal(signal.SIGCONT)


def kill_api(cluster, random):
    api = random.choice(cluster.apis)
    _restart(cluster, api, api.kill)


def kill_redis(cluster, random):
    cluster.redis.kill()
    time.sleep(random.uniform(0.5, PAST_A_LEASE))
    cluster.redis.start()


def remove_containers(cluster, random):
    cluster.engine.remove_containers()


def restart_engine(cluster, random):
    cluster.engine.stop()
    cluster.engine.start()


FAULTS = [
    kill_sandbox_worker,
    kill_judge_worker,
    kill_webhook_worker,
    drain_worker,
    freeze_workers,
    kill_api,
    kill_redis,
]
ENGINE_FAULTS = [remove_containers, restart_engine]
