#!/usr/bin/env bash
# Follows the README's steps for a robot, beside an Ubuntu release's versions of the Python packages. It fails if they
# change one of those, break another package's build, or give a tracker that does not run. It needs PyPI, and no ROS.
#
#   tools/environment/check_install.sh python3.10    # Ubuntu 22.04: Humble
#   tools/environment/check_install.sh python3.12    # Ubuntu 24.04: Jazzy and Kilted
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
python=$(command -v "${1:?give a Python 3.10 or 3.12 that has pip and is no virtual environment}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Where Ubuntu's own version has no wheel, the nearest that has.
case $("$python" -c 'import sys; print(*sys.version_info[:2])') in
"3 10") system="pip==22.0.2 setuptools==59.6.0 wheel==0.37.1 packaging==21.3 coverage==6.2 numpy==1.21.5
    opencv-python-headless==4.5.4.60 pillow==9.0.1 tqdm==4.57.0 pyyaml==6.0 lz4==3.1.10 ruamel.yaml==0.17.16" ;;
"3 12") system="pip==24.0 setuptools==68.1.2 wheel==0.42.0 packaging==24.0 coverage==7.4.4 numpy==1.26.4
    opencv-python-headless==4.6.0.66 pillow==10.2.0 tqdm==4.66.2 pyyaml==6.0.1 lz4==4.3.3 ruamel.yaml==0.17.21" ;;
*) echo "$python is neither Python 3.10 nor 3.12" >&2 && exit 2 ;;
esac

# As on Ubuntu, the user's folder comes before the system's.
export PYTHONUSERBASE=$work/user PATH=$work/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1
unset PYTHONPATH VIRTUAL_ENV AMENT_PREFIX_PATH
user_site=$("$python" -c 'import site; print(site.getusersitepackages())')
mkdir -p "$work"/{bin,system,src/{rgbd_tracker,other}} "$user_site"
ln -s "$python" "$work/bin/python3"
# shellcheck disable=SC2086
python3 -m pip install --target "$work/system" $system colcon-bash colcon-core colcon-python-setup-py \
    colcon-recursive-crawl colcon-ros colcon-package-selection colcon-metadata empy==3.3.4
echo "$work/system" >"$user_site/system.pth"
ln -s "$work/system/bin/colcon" "$work/bin"

git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" --null -cT - | tar -xC "$work/src/rgbd_tracker"
echo 'import setuptools; setuptools.setup(name="other", version="1.0")' >"$work/src/other/setup.py"
cd "$work"
packages() { PIP_QUIET=0 python3 -m pip list --format=freeze "$@" | cut -d= -f1 | tr 'A-Z_.' 'a-z--' | sort; }
packages --path "$work/system" >system.txt

eval "$(grep -m1 'pip install --user' "$root/README.md")"
if packages --path "$user_site" | grep -Fxf system.txt; then
    echo "FAILED: the pip step replaced these packages of the system's" >&2 && exit 1
fi
colcon build >build.log 2>&1 || { cat build.log && exit 1; }
[[ -d install/other ]]
set +u
source install/setup.bash
rgbd-tracker convert demo demo.mcap
for tracker in fusion constrained depth_context; do
    rgbd-tracker track demo.mcap --tracker $tracker --box 79,184,76,127 --out $tracker.csv --video $tracker.mp4
    grep -q ',visible,' $tracker.csv
done
echo "PASSED with $(python3 -c 'import numba, numpy; print("Numba", numba.__version__, "on NumPy", numpy.__version__)')"
