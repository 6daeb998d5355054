"""The `socgym` command. Each subcommand lies in the file of its name, and imports what is heavy only when it runs."""

import io
import sys
from contextlib import redirect_stdout

from socgym.core.errors import Paused, SocgymError
from socgym.gym.cli import (  # noqa: F401  Each adds its commands to the application.
    analyze,
    ask,
    audit,
    check,
    cluster,
    compare,
    doctor,
    export,
    import_logs,
    judge,
    new,
    probe,
    profiles,
    proxy,
    report,
    resume,
    review,
    run,
    scenarios,
    serve,
    settings,
    simulate,
    study,
    train,
    wordings,
)
from socgym.gym.cli.options import app


def main() -> None:
    if isinstance(sys.__stdout__, io.TextIOWrapper):
        sys.__stdout__.reconfigure(errors="backslashreplace")
    try:
        # Libraries print where they like, and stdout must hold the result alone.
        with redirect_stdout(sys.stdout if "--help" in sys.argv else sys.stderr):
            app(prog_name="socgym")
    except Paused as pause:
        print(f"Paused: {pause}", file=sys.stderr)
        sys.exit(4)
    except (SocgymError, OSError) as error:
        print(f"error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        sys.exit(1)
