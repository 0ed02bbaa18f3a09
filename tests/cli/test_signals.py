"""How the program ends, with a command that only waits and then tidies up."""

import os
import signal
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty", reason="needs POSIX signals")

PROGRAM = """if True:
    import fcntl, os, pathlib, signal, termios, time
    from showtell.cli.app import app, main
    from showtell.cli.terminal import advise, say

    @app.command()
    def wait():
        if os.isatty(1):
            fcntl.ioctl(1, termios.TIOCSCTTY, 0)
        try:
            say(f"hangups ignored: {signal.getsignal(signal.SIGHUP) == signal.SIG_IGN}")
            time.sleep(60)
        finally:
            signal.raise_signal(signal.SIGHUP)
            signal.raise_signal(signal.SIGTERM)
            say("Tidying.")
            advise("Nearly done.")
            pathlib.Path("tidied").touch()

    main()
"""


def start(folder, output=subprocess.PIPE, ignoring=None):
    def set_signals():
        for number in signal.SIGHUP, signal.SIGINT:
            signal.signal(number, signal.SIG_IGN if number == ignoring else signal.SIG_DFL)

    return subprocess.Popen(
        [sys.executable, "-c", PROGRAM, "wait"],
        cwd=folder,
        stdout=output,
        stderr=output,
        start_new_session=True,
        preexec_fn=set_signals,
    )


def test_closed_terminal_lets_it_tidy_up_though_the_hangup_is_repeated(tmp_path):
    window, terminal = pty.openpty()
    with start(tmp_path, terminal) as process:
        os.close(terminal)
        assert os.read(window, 7) == b"hangups"
        os.close(window)
    assert process.returncode == 130
    assert (tmp_path / "tidied").exists()


@pytest.mark.parametrize("ignoring", [signal.SIGINT, signal.SIGHUP], ids=["background", "nohup"])
def test_stop_lets_it_tidy_up_and_nohup_is_obeyed(tmp_path, ignoring):
    with start(tmp_path, ignoring=ignoring) as process:
        assert (b"True" in process.stdout.readline()) == (ignoring == signal.SIGHUP)
        process.terminate()
        out, _ = process.communicate()
    assert (process.returncode, out) == (130, b"Tidying.\n")
