#!/usr/bin/env bash
# Usage: spills_test.sh COMMAND...
# Compiles for three generations of Intel's GPUs each OpenCL source that COMMAND explains, and fails if any spills a register.
set -euo pipefail
source "$(dirname "$0")/listings.sh"

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

"$@" | save_sources "$work"
cd "$work"
if ! grep -q intel_sub_group_block_read ./*.cl; then
    echo "None of the kernels is the variant for Intel's GPUs."
    exit 1
fi

for source in *.cl; do
    for device in tgllp dg2 pvc; do
        listing_of "$source" "$device" >/dev/null
    done
done
echo "No spills in $(find . -name '*.cl' | wc -l) kernels."
