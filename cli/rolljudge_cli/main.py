"""The entry point. Each module in `commands` is a command, and defines `command`."""

import gc
import importlib
import pkgutil
import sys
from pathlib import Path

import dotenv
import typer

from rolljudge.errors import RolljudgeError
from rolljudge_cli import commands


def build_app(wanted: str | None = None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Rewards that a training run can trust.")(lambda: None)
    modules = {each.name.replace("_", "-"): each.name for each in pkgutil.iter_modules(commands.__path__)}
    # Importing only the command that was asked for keeps start-up quick and workers small.
    for name in [wanted] if wanted in modules else modules:
        command = importlib.import_module(f"{commands.__name__}.{modules[name]}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def run() -> None:
    # So that `--envs my_module:MyEnv` finds a module in the working folder.
    sys.path.append(str(Path.cwd()))
    # What imports make is never garbage. Scanning it, then and at exit, takes a third of a short command's time.
    gc.disable()
    app = build_app(next(iter(sys.argv[1:]), None))
    gc.freeze()
    gc.enable()
    try:
        app(prog_name="rolljudge")
    except RolljudgeError as error:
        sys.exit(f"rolljudge: {error}")


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    dotenv.load_dotenv(".env", encoding="utf-8-sig")
    run()


if __name__ == "__main__":
    run()  # A child of `serve`. `main` would read every secret back in from `.env`.
