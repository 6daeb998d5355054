"""Following a page of the manual: its files, its commands and the output that it shows."""

import re
import shlex
from io import StringIO
from unittest.mock import patch

from typer.testing import CliRunner

from socgym.gym.cli import app
from tests.support import REAL_MODEL


def commands(page, model=REAL_MODEL):
    """The arguments of each `socgym` command in an indented block."""
    text = page.read_text().replace("\\\n", " ").replace(REAL_MODEL, model)
    lines = re.findall(r"^    (socgym .*)", text, re.MULTILINE)
    return [shlex.split(one, comments=True)[1:] for line in lines for one in line.split(" && ")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def save_files(page, folder):
    """A block is a file if the text before it ends with the file's name and a colon."""
    files = dict(re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", page.read_text(), re.DOTALL))
    for name, text in files.items():
        (folder / name).write_text(text)
    return list(files)


def follow(*command):
    """What the command prints. It runs in this process, since importing torch takes longer than most of them."""
    with patch("sys.__stdout__", StringIO()) as printed:
        done = CliRunner().invoke(app, list(command), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return printed.getvalue()
