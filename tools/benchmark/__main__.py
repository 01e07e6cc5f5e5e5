"""Times the trackers through Python, the command line and the node, and prints Markdown tables."""

from __future__ import annotations

import argparse
import sys
from importlib import import_module

from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, TRACKERS

INTERFACES = ("python", "command-line", "node")


def main(arguments: list[str]) -> None:
    chosen = [arguments.pop(0)] if arguments and arguments[0] in INTERFACES else INTERFACES
    modules = [import_module(f"tools.benchmark.{name.replace('-', '_')}") for name in chosen]  # python's needs no ROS
    parts = list(dict.fromkeys(part for module in modules for part in module.PARTS))
    parser = argparse.ArgumentParser(
        usage=f"./run python -m tools.benchmark [{'|'.join(INTERFACES)}] [options]",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="the tables to make")
    parser.add_argument("--tracker", choices=TRACKERS, default=DEFAULT_TRACKER, help="wherever a table names none")
    for name, module in zip(chosen, modules, strict=True):
        module.add_arguments(parser.add_argument_group(name))
    options = parser.parse_args(arguments)
    for name, module in zip(chosen, modules, strict=True):
        if wanted := [part for part in options.parts if part in module.PARTS]:
            print(f"\n## {name.replace('-', ' ').capitalize()}")
            with module.prepared(options):
                for part in wanted:
                    module.PARTS[part](options)


if __name__ == "__main__":
    main(sys.argv[1:])
