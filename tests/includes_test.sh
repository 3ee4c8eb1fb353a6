#!/usr/bin/env bash
# Usage: includes_test.sh SOURCE_DIR
# The tree's includes point downward, and the check notices each way in which one could point up.
set -euo pipefail
check=$1/scripts/check_includes
"$check"

copy=$(mktemp -d)
trap 'rm -r "$copy"' EXIT
cp -r "$1"/{examples,include,python,src,tools} "$copy"
for planted in 'src/ir:"cpu/move.hpp"' 'src/cpu:<gpu/device.hpp>' 'src/core:"../ir/graph.hpp"' 'tools:"core/dims.hpp"' \
    'src/api:"cpu/backend.hpp"' 'src/cpu/finish:"cpu/product/product.hpp"'; do
    file=$copy/${planted%%:*}/planted.hpp
    echo "#include ${planted#*:}" >"$file"
    if "$check" "$copy" &>/dev/null; then
        echo "The check let $planted pass."
        exit 1
    fi
    rm "$file"
done
