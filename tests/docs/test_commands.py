import re
import shlex

import typer

import showtell
from showtell.cli.app import app
from tests.docs.pages import PAGES, ROOT, blocks, for_each, prose, text_of

COMMANDS = typer.main.get_command(app).commands


def command_lines(page):
    """The words after `showtell`, in shell blocks and in inline code that has arguments."""
    shell = "".join(blocks(page, "sh", "console", "ini")).replace("\\\n", "")
    lines = re.findall(r"(?:^ *|^\$ |/bin/)showtell ([^>|\n]+)", shell, re.M)
    lines += re.findall(r"`showtell ([a-z]+\s[^`]+)`", prose(page))
    return [shlex.split(line, comments=True) for line in lines]


@for_each([page for page in PAGES if command_lines(page)])
def test_every_command_line_is_one_that_the_program_accepts(page, monkeypatch):
    # Parsing applies these two, to the whole process.
    monkeypatch.setattr(showtell, "limit_threads", lambda count: None)
    monkeypatch.setattr(showtell, "use_device", lambda name: None)
    for name, *arguments in command_lines(page):
        COMMANDS[name].make_context(name, arguments)


def test_every_make_target_that_is_named_exists():
    makefile = text_of(ROOT / "Makefile")
    targets = set(re.findall(r"^([\w-]+):", makefile, re.M))
    targets |= {f"trial-{name}" for name in re.search(r"TRIALS := (.+)", makefile)[1].split()}
    named = set()
    for page in PAGES:
        named.update(re.findall(r"`make\s([a-z\d-]+)[` ]", prose(page)))
        named.update(re.findall(r"^make ([a-z\d-]+)\s", "".join(blocks(page, "sh")), re.M))
    assert "demo" in named
    assert named <= targets
