"""`make chaos`: drive mixed work through a cluster while its parts are killed, then audit what came of it."""

import argparse
import sys

from tests.chaos.run import run_chaos

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=5000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--rounds", type=int, default=3, help="How many times each fault strikes.")
parser.add_argument(
    "--no-docker", dest="docker", action="store_false", help="For a user who cannot start an engine."
)
findings = run_chaos(**vars(parser.parse_args()))
print(findings)
sys.exit(not findings.clean)
