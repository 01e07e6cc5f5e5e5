#!/usr/bin/env bash
# Makes $VIRTUAL_ENV, or brings it up to date. Each step runs again only when its own inputs change.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
venv=$VIRTUAL_ENV
log=$venv/set_up.log
exec >&2 </dev/null # the command that follows owns standard input and output

fail() {
    echo "Set-up failed: $*"
    exit 1
}

# logged ADVICE COMMAND...: quiet unless it fails.
logged() {
    "${@:2}" >>"$log" 2>&1 || {
        tail -n 15 "$log"
        fail "$1 The whole log is $log"
    }
}

# step NAME INPUTS [FOLDER]: run the function NAME, unless it has already finished with these inputs.
step() {
    local done=$venv/done/$1${3:+-$(basename "$3")}
    [[ -f $done && $(<"$done") == "$2" ]] && return
    rm -f "$done"
    "$1" "${@:3}"
    mkdir -p "$venv/done"
    echo "$2" >"$done"
}

digest() { (cd "$root" && find "$@" -type f ! -name '*.pyc' -exec cksum {} + | LC_ALL=C sort | cksum); }

pip_install() {
    logged "pip could not install the pinned packages; it needs to reach PyPI." \
        "$venv/bin/python" -m pip install --no-deps "$@"
}

check_ros() {
    local module
    "$python" -c 'import rclpy' 2>/dev/null ||
        fail "ROS 2 $ros is sourced, but $python cannot import rclpy. Set PYTHON to the one that ROS was built for."
    for module in cv_bridge message_filters vision_msgs visualization_msgs tf2_msgs; do
        "$python" -c "import $module" 2>/dev/null ||
            fail "ROS 2 $ros lacks $module: sudo apt install ros-$ros-${module//_/-}"
    done
}

check_build_tools() {
    [[ $(uname -sm) == "Linux x86_64" ]] ||
        fail "PyPI has ROS 2 for x86-64 Linux only. Source a ROS 2 installation first, or do without it: pip install ."
    command -v c++ >/dev/null || fail "there is no C++ compiler to build messages with: sudo apt install g++"
    [[ -f $("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] ||
        fail "the headers of $python are missing: sudo apt install python3-dev"
}

create_environment() {
    "$python" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 14))' 2>/dev/null ||
        fail "$python is not Python 3.10 to 3.14. Install one of those, and name it in PYTHON."
    "$python" -c 'import ensurepip' 2>/dev/null || fail "$python cannot make environments: sudo apt install python3-venv"
    if [[ $ros ]]; then check_ros; else check_build_tools; fi
    echo "Setting up $venv ${ros:+on ROS 2 $ros }(once; it takes a few minutes)"
    "$python" -m venv --clear ${ros:+--system-site-packages} "$venv" || fail "$venv could not be made."
    touch "$venv/COLCON_IGNORE"
}

install_libraries() {
    echo "  installing libraries"
    pip_install -r "$here/libraries.txt"
}

install_ros_wheels() {
    echo "  installing NumPy, OpenCV and ROS 2 Jazzy from PyPI"
    pip_install -r "$here/without_ros.txt"
    echo "$here/stand_ins" >"$(echo "$venv"/lib/python3*/site-packages)/rgbd_tracker_stand_ins.pth"
}

build_interfaces() {
    echo "  generating $(basename "$1"), which PyPI lacks"
    PATH=$venv/bin:$PATH AMENT_PREFIX_PATH=$venv logged "the messages did not build; they need g++ and Python's headers." \
        "$here/build_interfaces.sh" "$1"
}

# Links, so that edits to launch and configuration files count at once, as edits to the code do.
install_project() {
    pip_install --no-build-isolation --editable "$root"
    mkdir -p "$venv"/{lib,share}/rgbd_tracker "$venv/share/ament_index/resource_index/packages"
    cp "$root/resource/rgbd_tracker" "$venv/share/ament_index/resource_index/packages"
    cp -rsf "$root"/{launch,config,package.xml} "$venv/share/rgbd_tracker"
    ln -sf "$venv"/bin/{*_node,rgbd-tracker} "$venv/lib/rgbd_tracker"
}

ros=${ROS_DISTRO:-}
# A sourced ROS 2 is built for the system's Python. PyPI has no rclpy or pyFFTW yet for one after .python-version's.
python=python3
if [[ ! $ros ]] && "python$(<"$root/.python-version")" -c '' 2>/dev/null; then
    python=python$(<"$root/.python-version")
fi
python=${PYTHON:-$python}

command -v flock >/dev/null || fail "flock is missing; it is part of util-linux."
exec 9<"$here"
flock 9

step create_environment "$root ${PYTHON:-} $ros"
step install_libraries "$(digest tools/environment/libraries.txt)"
if [[ ! $ros ]]; then
    step install_ros_wheels "$(digest tools/environment/without_ros.txt)"
    for package in "$here"/interfaces/*/; do
        step build_interfaces "$(digest "$package" "$here"/interfaces/*.*)" "$package"
    done
fi
step install_project "$(digest setup.py package.xml && cd "$root" && echo launch/*.py config/*)"
