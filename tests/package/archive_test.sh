#!/usr/bin/env bash
# Usage: CXX=COMPILER archive_test.sh BUILD_DIR LIBDIR
# Makes the archive, unpacks it elsewhere, and uses it in each way that docs/integration.md describes.
set -euo pipefail
source "$(dirname "$0")/checks.sh"

cpack --config "$1/CPackConfig.cmake" -B packed
mkdir prefix
tar -xf packed/epifuse-*-linux-x86_64.tar.gz -C prefix --strip-components=1
prefix=$PWD/prefix
libraries=$prefix/$2

grep -q "Apache License" "$prefix/share/doc/epifuse/LICENSE"
"$prefix/bin/epifuse-bench" --matmul --batch=test_edge_cases | tail -n 3
check_exports "$libraries/libepifuse.so"
[[ $(needed_by "$libraries/libepifuse.so") != *dnnl* ]] || fail "the library must not depend on oneDNN"

cmake -S consumer -B found -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
cmake --build found -j 1
check_consumers found

# The shared library asks for no other package.
cmake -S "$project/examples" -B examples -G Ninja -DCMAKE_PREFIX_PATH="$prefix" \
    -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON --no-warn-unused-cli

export PKG_CONFIG_PATH=$libraries/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
mkdir by_hand
# shellcheck disable=SC2046
{
    "$CXX" -std=c++17 -c consumer/matmul.cpp $(pkg-config --cflags epifuse)
    "$CXX" matmul.o -o by_hand/with_shared $(pkg-config --libs epifuse) -Wl,-rpath,"$libraries"
    "$CXX" matmul.o -o by_hand/with_static $(pkg-config --libs epifuse-static)
}
check_consumers by_hand
