"""Follows a person through simulated corridors, without ROS: ./run python -m tools.benchmark.follow"""

from __future__ import annotations

from argparse import ArgumentDefaultsHelpFormatter, ArgumentParser
from collections.abc import Iterator

from rgbd_tracker_ros.core import Estimate, Frame, Pose, State
from rgbd_tracker_ros.messages.builder import target_pose
from rgbd_tracker_ros.ros.follower.policy import Mode, Policy
from rgbd_tracker_ros.ros.follower.trail import Sighting
from rgbd_tracker_ros.simulation.robot import HEIGHTS, Goal, Robot
from rgbd_tracker_ros.targets import PERSON, PRIMARY, Targets
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, TRACKERS
from tools.benchmark.tables import row, table


def follow(robot: Robot, policy: Policy, tracker: str = DEFAULT_TRACKER) -> Iterator[tuple[Frame, Estimate, Mode]]:
    """One run, a frame at a time. A result reaches the base a frame late, and a change of goal costs another."""
    targets, running = Targets(tracker), Mode.STOP
    targets.select(PRIMARY, PERSON)
    while not robot.finished:
        now, frame = robot.time, robot.look()
        estimate = next((one.estimate for one in targets.update(frame).sightings), Estimate(State.LOST))
        robot.step()
        if running is Mode.SEARCH and robot.at_goal:
            policy.looked()
            running = Mode.STOP
            robot.start(None)
        if estimate.box is None:
            policy.missed(now, now)
        elif estimate.position:
            pose = target_pose(frame, estimate.position)
            if policy.seen(now, Sighting(now, pose, estimate.confidence, estimate.occluded_fraction)):
                sighting = Goal(pose, now, follow=True)
        if estimate.predicted:
            policy.predicted(now, Pose(*estimate.predicted.position))

        wanted = policy.mode(now)
        if wanted is running is Mode.FOLLOW:
            robot.goal = sighting
        elif running is Mode.STOP and wanted is not Mode.STOP:
            running = wanted
            robot.start(sighting if wanted is Mode.FOLLOW else Goal(policy.search_goal, sighting.stamp, follow=False))
        elif wanted is not running:
            running = Mode.STOP
            robot.start(None)
        yield frame, estimate, running


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=ArgumentDefaultsHelpFormatter)
    parser.add_argument("--runs", type=int, default=100, help="each has its own seed")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--search-time", type=float, default=15.0, help="follow_node's search_time, in seconds")
    parser.add_argument("--size", type=int, nargs=2, default=(320, 240), help="the images' width and height")
    parser.add_argument("--rate", type=float, default=15.0, help="frames a second")
    parser.add_argument("--tracker", choices=TRACKERS, default=DEFAULT_TRACKER, help="the tracker")
    args = parser.parse_args()
    outcomes: dict[float, list[tuple[bool, bool]]] = {height: [] for height in HEIGHTS}
    table("Runs that failed", "Seed", "Camera, m", "Caught up", "Driven after a stranger, m", "Last seen at, s")
    for seed in range(args.first, args.first + args.runs):
        robot = Robot(seed, tuple(args.size), args.rate)
        run = follow(robot, Policy(search_time=args.search_time), args.tracker)
        last_seen = ["never", *(f"{frame.stamp:.1f}" for frame, estimate, _ in run if estimate.box)][-1]
        outcomes[robot.height].append((robot.caught_up, robot.after_stranger > 0))
        if not robot.caught_up or robot.after_stranger:
            row(seed, robot.height, "yes" if robot.caught_up else "no", f"{robot.after_stranger:.2f}", last_seen)
    table("All runs", "Camera, m", "Runs", "Followed to the end", "Drove after a stranger")
    for height, runs in outcomes.items():
        row(height, len(runs), sum(followed for followed, _ in runs), sum(misled for _, misled in runs))


if __name__ == "__main__":
    main()
