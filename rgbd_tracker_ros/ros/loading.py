"""Exiting quietly on a signal while an executable's slow imports load, or compile."""

import os
import signal

SIGNALS = signal.SIGINT, signal.SIGTERM


def exit_on_signal() -> None:
    """There is nothing to clean up yet, and an exception inside an import may be printed, or swallowed."""
    for number in SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))
