"""A command that is refused or interrupted says why, and leaves all files as they were."""

import resource
import shutil
import signal
import subprocess
import time

import pytest
from commands import BOX, COMMAND, contents, run
from sample_recordings import write_pictures


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give --box"),
        (["--box", "1,2"], "expected X,Y,W,H"),
        (["--box", "nearest"], "expected X,Y,W,H"),
        (["--point", "1,2,3,4"], "expected X,Y;"),
        (["--box", "500,0,9,9"], "outside the 160x120 image"),
        (["--box", BOX, "--tracker", "constrained", "--learning-rate", "7"], "learning_rate must be"),
        (["--box", BOX, "--rate", "0"], "rate must be"),
        (["--box", BOX, "--depth-scale", "1000"], "metres in one unit"),
        (["--box", BOX, "--start", "12"], "frames 0 to 11"),
        (["--box", BOX, "--start", "5", "--end", "4"], "comes before"),
        (["--box", BOX, "--fixed-frame", "odom"], "TF has no frame 'odom'"),
        (["--box", BOX, "--out", "a.xlsx"], "must end in .csv"),
        (["--box", BOX, "--out", "a.csv", "--video", "a.avi"], "must end in .mp4"),
        (["--box", BOX, "--out", "a/b.csv", "--masks", "a"], "overlap"),
        (["--box", BOX, *["--point", "1,1"] * 16], "16 targets is the limit"),
    ],
)
def test_bad_input_exits_2_names_the_cause_and_writes_nothing(bag, tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert run("track", bag, *arguments) == 2
    printed = capsys.readouterr()
    assert cause in printed.err
    assert not printed.out
    assert not list(tmp_path.iterdir())


def test_no_command_overwrites_an_input_or_a_bag(bag, stored, tmp_path):
    pictures, file = write_pictures(tmp_path / "pictures"), bag / "bag.mcap"
    (pictures / "groundtruth.csv").write_text(BOX)
    (tmp_path / "link.csv").symlink_to(file)
    (tmp_path / "other.mcap").write_text("somebody's recording")
    (pictures / "intrinsics.json").write_text('{"fx": 130, "fy": 130, "cx": 80, "cy": 60}')
    shutil.copy(file, tmp_path / "renamed.xml")
    before = contents(tmp_path), contents(bag.parent)
    for arguments in (
        ("track", bag, "--box", BOX, "--out", bag),
        ("track", bag, "--box", BOX, "--out", file),
        ("track", file, "--box", BOX, "--out", tmp_path / "link.csv"),
        ("track", bag, "--box", BOX, "--out", tmp_path / "other.mcap"),
        ("track", pictures, "--masks", pictures / "depth"),
        ("track", pictures, "--out", pictures / "groundtruth.csv"),
        ("check", bag, "--against", bag.parent / "stored.csv", "--junit", bag.parent / "stored.csv"),
        *(
            ("check", bag, "--against", bag.parent / "stored.csv", "--junit", path)
            for path in (
                tmp_path / "other.mcap",
                tmp_path / "renamed.xml",
                pictures / "depth/1.png",
                bag / "metadata.yaml",
            )
        ),
        ("track", bag, "--box", BOX, "--out", pictures / "groundtruth.csv"),
        ("evaluate", "scene:occlusion", "--json", pictures / "intrinsics.json"),
        ("convert", file, bag),
        ("convert", bag, pictures),
    ):
        assert run(*arguments) == 2, arguments
    assert (contents(tmp_path), contents(bag.parent)) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_result(tmp_path, stop):
    source, outputs = write_pictures(tmp_path / "source"), tmp_path / "outputs"
    for number in range(13, 3000):
        for channel in ("color", "depth"):
            (source / f"{channel}/{number}.png").symlink_to("12.png")
    options = ["--box", BOX, "--out", outputs / "a.csv", "--video", outputs / "a.mp4", "--masks", outputs / "masks"]
    with subprocess.Popen(
        [*COMMAND, "track", source, *options],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
    ) as process:
        while process.poll() is None and not list(outputs.glob(".*/masks/000003.png")):
            time.sleep(0.01)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode not in (0, 1, 2)
    left = [path.name for path in outputs.iterdir()]
    assert all(name.startswith(".unfinished") for name in left) if stop == signal.SIGKILL else not left


@pytest.mark.parametrize("out", ["a.db3", "a.mcap"])
def test_a_disk_that_takes_no_more_gives_a_message_and_leaves_nothing(bag, tmp_path, out):
    process = subprocess.run(
        [*COMMAND, "convert", bag, tmp_path / out],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
    )
    assert (process.returncode, process.stderr.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
