"""The stock OpenEnv releases, each in a virtual environment of its own (see scripts/openenv-clients)."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.needs import missing

RELEASES = ("0.10", "0.3", "0.2")

_PRELUDE = """
import json, sys
from openenv.core.generic_client import GenericEnvClient
given = json.load(sys.stdin)
def blocking(client):
    return client.sync() if hasattr(client, "sync") else client
"""

_VALIDATE = """
from openenv.cli.__main__ import app
from typer.testing import CliRunner
result = []
for arguments in given["runs"]:
    done = CliRunner().invoke(app, ["validate", "--json", *arguments])
    assert done.exit_code == 0, done.output
    result.append(json.loads(done.stdout))
"""


def run_script(script, release="0.10", **given):
    """Runs `script` with `given`, and returns what it assigned to `result`."""
    venv = Path(os.environ.get("ROLLJUDGE_TEST_OPENENV", "/var/tmp/rolljudge-openenv")) / release
    if not (venv / "pin").exists():
        missing(f"needs OpenEnv {release}: run scripts/openenv-clients")
    command = [venv / "bin/python", "-I", "-c", f"{_PRELUDE}\n{script}\nprint('\\n' + json.dumps(result))"]
    env = os.environ | {"HF_HUB_OFFLINE": "1", "GRADIO_ANALYTICS_ENABLED": "False", "NO_PROXY": "*"}
    done = subprocess.run(
        command, input=json.dumps(given), capture_output=True, text=True, timeout=900, env=env
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def validate(*runs):
    """The report of `openenv validate` for each list of arguments. Each must pass. It is slow to import."""
    return run_script(_VALIDATE, runs=[list(map(str, arguments)) for arguments in runs])
