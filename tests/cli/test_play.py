from rolljudge.envs.code_debug import CodeDebug
from tests.support.commands import run_command


def play(server, folder, typed, *arguments):
    return run_command("play", *arguments, "--url", server.url, cwd=folder, stdin=typed)


def test_code_is_typed_and_then_handed_in_as_a_file(server, tmp_path):
    task = next(iter(CodeDebug().builtin_tasks()))
    (tmp_path / "fix.py").write_text(task.reference_code, "utf-8-sig")
    typed = "@staticmethod\ndef f(): pass\n\nraise ValueError('\\x1b[2J[bold]')\n.\n@fix.py\n"
    done = play(server, tmp_path, typed, "code_debug", "--task", task.task_id)
    assert task.buggy_code.strip() in done.stdout
    assert [line for line in done.stdout.splitlines() if line.startswith("Reward")] == [
        "Reward 0.00",
        "Reward 1.00",
    ]
    assert "[2J[bold]" in done.stdout
    assert "\x1b" not in done.stdout
    assert done.stdout.endswith("The episode is over.\n")


def test_a_refused_answer_spends_no_attempt_and_the_end_of_input_leaves(server, tmp_path):
    done = play(server, tmp_path, "no number\n.\n0.5", "echo")
    assert (done.returncode, done.stdout.count("Attempt 1 of 3"), done.stdout.count("Reward 0.50")) == (
        0,
        2,
        1,
    )
    assert "not spent" in done.stderr


def test_an_unknown_environment_lists_the_known(server, tmp_path):
    done = play(server, tmp_path, "", "chess")
    assert done.returncode == 1
    assert "debate" in done.stderr
