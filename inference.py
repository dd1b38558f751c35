"""Run an LLM agent over the code tasks. The same as `rolljudge infer`: see docs/clients.md."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    # `make setup` installs into .venv, which need not be the Python that was called.
    in_venv = Path(__file__).resolve().parent / ".venv/bin/python"
    python = sys.executable if find_spec("rolljudge_cli") else in_venv
    if not Path(python).exists():
        sys.exit("rolljudge is not installed. Run `make setup` first.")
    os.execv(python, [str(python), "-m", "rolljudge_cli", "infer", *sys.argv[1:]])
