"""No input that schemathesis can think of gives a 500, or a reply outside the schema."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.bodies import ECHO
from tests.support.pipeline import serve


@pytest.fixture(scope="module")
def target():
    with serve("--judge", "offline", *ECHO) as server:
        yield server


@pytest.mark.parametrize("base", ["", "/envs/debate"])
def test_schemathesis_finds_nothing(target, base, tmp_path):
    # No webhook may be sent to whatever host the generator makes up.
    hooks = tmp_path / "hooks.py"
    hooks.write_text(
        "import schemathesis\n"
        "@schemathesis.hook\n"
        "def before_call(ctx, case, *_, **__):\n"
        "    def defuse(value):\n"
        "        if isinstance(value, dict):\n"
        "            if isinstance(value.get('webhook_url'), str):\n"
        "                value['webhook_url'] = 'http://127.0.0.1/'\n"
        "            value = list(value.values())\n"
        "        for each in value if isinstance(value, list) else ():\n"
        "            defuse(each)\n"
        "    defuse(case.body)\n"
    )
    argv = [Path(sys.executable).with_name("schemathesis"), "run", f"{target.url}{base}/openapi.json"]
    argv += [
        "--url",
        target.url + base,
        "--seed",
        "1",
        "--max-examples",
        "25",
        "--phases",
        "coverage,fuzzing",
    ]
    argv += ["--checks", "not_a_server_error,response_schema_conformance", "--suppress-health-check", "all"]
    env = {"SCHEMATHESIS_HOOKS": "hooks", "PYTHONPATH": str(tmp_path)}
    result = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr
    assert "Unexpected error" not in target.log
