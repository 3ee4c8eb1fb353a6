#!/usr/bin/env bash
# Usage: readme_test.sh SOURCE_DIR
# The README's program is the example that the tests run.
set -euo pipefail
# shellcheck disable=SC2016
sed -n '/^```cpp$/,/^```$/{//!p}' "$1/README.md" | diff - "$1/examples/matmul.cpp"
