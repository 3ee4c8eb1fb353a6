#!/usr/bin/env bash
# Usage: spills_test.sh COMMAND...
# Compiles for three generations of Intel's GPUs each OpenCL source that COMMAND explains, and fails if any spills a register.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

"$@" | awk -v to="$work" '
    /^\/\/ The end of the source\.$/ { close(file); file = "" }
    file { print > file }
    /^OpenCL C:$/ { file = to "/" ++count ".cl" }'
cd "$work"
if ! grep -q intel_sub_group_block_read ./*.cl; then
    echo "None of the kernels is the variant for Intel's GPUs."
    exit 1
fi

for source in *.cl; do
    for device in tgllp dg2 pvc; do
        dump=$work/$device/${source%.cl}
        IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=$dump ocloc compile -q -file "$source" -device "$device"
        # Its success says nothing of spills. It may try again after one, and keeps the last listing.
        listing=$(find "$dump" -name '*.asm' -printf '%T@ %p\n' | sort -n | tail -n 1 | cut -d ' ' -f 2-)
        grep -q '^//\.instCount' "$listing"
        if grep 'spill size' "$listing"; then
            echo "On $device, in:"
            cat "$source"
            exit 1
        fi
    done
done
echo "No spills in $(find . -name '*.cl' | wc -l) kernels."
