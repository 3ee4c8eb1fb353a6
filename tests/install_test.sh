#!/usr/bin/env bash
# Usage: install_test.sh SOURCE_DIR BUILD_DIR
# Installs into a fresh prefix, runs the driver from there, and builds the example against it.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$2" --prefix "$work/prefix" >/dev/null

test -f "$work/prefix/include/epifuse/epifuse.hpp"
"$work/prefix/bin/epifuse-bench" --matmul --batch=test_edge_cases | tail -n 3
if ldd "$work"/prefix/lib*/libepifuse.so | grep dnnl; then
    echo "the library must not depend on oneDNN" >&2
    exit 1
fi

cmake -S "$1/examples" -B "$work/example" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build "$work/example" >/dev/null
test "$("$work/example/example_matmul")" = "7 0 4 0"
