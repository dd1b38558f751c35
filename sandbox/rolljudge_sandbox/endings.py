"""The verdict for a test that the tester could not finish."""

import signal

from rolljudge.errors import RetryLater
from rolljudge.work.code import Verdict
from rolljudge_sandbox.connection import Round, RunnerLost
from rolljudge_sandbox.runner import protocol
from rolljudge_sandbox.runner.protocol import MEGABYTE, Job

_FLOOD_BYTES = MEGABYTE
USUAL_OUTPUT_BYTES = 16 * MEGABYTE


def out_of_memory(job: Job) -> Verdict:
    return Verdict(
        status="memory_limit", message=f"Used more than {job.memory_bytes // MEGABYTE} MB of memory."
    )


def limit_verdict(played: Round, job: Job) -> Verdict | None:
    """The limit that ended a round, if one did. Raises if the fault is ours."""
    summary, ending = played.summary, played.ending
    if ending == "starved":
        raise RetryLater(
            "sandbox_starved", "The machine is too busy to run code. Lower --sandbox-concurrency."
        )
    if ending == "exited" and summary.tester_code == -signal.SIGKILL:
        raise RunnerLost("The tester was killed.")
    # A loop that prints runs out of time or of room, whichever the machine's speed decides.
    flood = _FLOOD_BYTES + job.output_bytes - USUAL_OUTPUT_BYTES
    if summary.candidate_code == -signal.SIGXFSZ or (ending == "cpu" and summary.printed_bytes > flood):
        return Verdict(status="output_limit", message="Wrote too much output.")
    match ending:
        case "cpu":
            return Verdict(status="time_limit", message=f"Used more than {job.cpu_seconds:g} s of CPU time.")
        case "sleep":
            seconds = protocol.sleep_seconds(job.cpu_seconds)
            return Verdict(status="time_limit", message=f"Slept or waited for more than {seconds:g} s.")
        case "tester":
            return Verdict(status="time_limit", message="The test never finished with what it was given.")
        case "budget":
            return Verdict(status="time_limit", message="The step's time ran out during this test.")
        case "memory":
            return out_of_memory(job)
        case "tasks":
            message = f"Had more than {protocol.MAX_TASKS} processes and threads."
            return Verdict(status="process_limit", message=message)
        case "scratch":
            message = f"Wrote more than {protocol.SCRATCH_BYTES // MEGABYTE} MB of files."
            return Verdict(status="output_limit", message=message)
    return None


def crash_verdict(played: Round, job: Job) -> Verdict:
    if played.ending == "exited":
        return Verdict(status="crashed", message=f"The test {_describe_exit(played.summary.tester_code)}.")
    code = played.summary.candidate_code
    if code == protocol.OUT_OF_MEMORY and job.stdin is None:
        return out_of_memory(job)
    return Verdict(status="crashed", message=f"The submission's process {_describe_exit(code)}.")


def _describe_exit(code: int) -> str:
    return (
        f"exited with code {code}"
        if code >= 0
        else f"was ended by signal {-code} ({signal.strsignal(-code)})"
    )
