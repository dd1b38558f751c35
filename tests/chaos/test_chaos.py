import os
import shutil

from tests.chaos.run import run_chaos
from tests.support.needs import missing


def test_a_short_seeded_run_is_clean():
    with_docker = not os.environ.get("ROLLJUDGE_TEST_NO_ENGINE")
    if with_docker and (os.geteuid() != 0 or not all(map(shutil.which, ["dockerd", "debootstrap"]))):
        missing("starts a Docker engine of its own, which needs root, dockerd and debootstrap")
    findings = run_chaos(steps=900, seed=1, rounds=1, docker=with_docker)
    assert findings.clean, str(findings)
    assert findings.steps == 900
    assert any("worker_lost" in causes for causes in findings.reruns.values())
