"""The entry point. Each command is a module with `add_arguments` and `run`, which imports what is slow to load."""

from __future__ import annotations

import argparse
import logging
import os
import re
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

BAD_INPUT = 2
COMMANDS = {
    "track": "follow a target through a recording",
    "check": "replay a recording and compare it with a stored result",
    "evaluate": "score trackers on a data set",
    "convert": "write a recording as a ROS 2 bag",
}


def main(argv: Sequence[str] | None = None) -> int:
    # A leading space stops argparse from taking a box such as -5,0,40,40 for an option.
    arguments = [re.sub(r"^(?=-[\d.]+,)", " ", word) for word in (sys.argv[1:] if argv is None else argv)]
    logging.basicConfig(format="rgbd-tracker: %(message)s")
    # Being told to stop unwinds the stack as Ctrl-C does, which removes unfinished output.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args = _parser(arguments[:1]).parse_args(arguments)
        return int(args.run(args))
    except (Exception, KeyboardInterrupt) as error:
        return _report(error)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _report(error: BaseException) -> int:
    if _was_interrupted(error):
        print("rgbd-tracker: interrupted; unfinished output was removed", file=sys.stderr)
        return 128 + signal.SIGINT
    if isinstance(error, ValueError | OSError):
        print(f"rgbd-tracker: error: {error}", file=sys.stderr)
        return BAD_INPUT
    if isinstance(error, MemoryError) or "Insufficient memory" in str(error):  # OpenCV has no class for it
        print("rgbd-tracker: error: out of memory; the images are too large for this machine's limit", file=sys.stderr)
        return BAD_INPUT
    traceback.print_exception(error)
    return os.EX_SOFTWARE  # Python's own status would be 1, which from `check` means that the replay differs


def _was_interrupted(error: BaseException | None) -> bool:
    """An interrupt that lands inside Numba comes out wrapped in a SystemError."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__))


def _parser(chosen: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rgbd-tracker", description="Track objects in RGB-D recordings, with the node's own code and without ROS."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
        )
        if name in chosen:
            module = import_module(f"rgbd_tracker_ros.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
