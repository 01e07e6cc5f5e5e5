#!/usr/bin/env bash
# Generate message packages that PyPI lacks, into the active virtual environment: build_interfaces.sh FOLDER...
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The wheels' CMake files name the headers of the machine that built them.
python_headers=$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')
numpy_headers=$(python -c 'import numpy; print(numpy.get_include())')
sed -i -E -e "s|/opt/python/[^;\"]*/numpy/_?core/include|$numpy_headers|g" \
    -e "s|/opt/python/[^;\"]*/include/python[0-9.]*|$python_headers|g" \
    "$VIRTUAL_ENV"/share/*/cmake/*_pyExport.cmake

for folder; do
    package=$(basename "$folder")
    cp -r "$folder" "$here/interfaces/CMakeLists.txt" "$work"
    mv "$work/CMakeLists.txt" "$work/$package"
    sed "s/@PACKAGE@/$package/g" "$here/interfaces/package.xml.in" >"$work/$package/package.xml"
    cmake -S "$work/$package" -B "$work/$package/build" -G Ninja -Wno-dev -DPACKAGE="$package" -DBUILD_TESTING=OFF \
        -DCMAKE_PREFIX_PATH="$VIRTUAL_ENV" -DCMAKE_INSTALL_PREFIX="$VIRTUAL_ENV" \
        -DPython3_EXECUTABLE="$VIRTUAL_ENV/bin/python" -DCMAKE_C_FLAGS=-O1
    cmake --build "$work/$package/build" --target install
done
