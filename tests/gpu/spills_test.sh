#!/usr/bin/env bash
# Usage: spills_test.sh DEVICE COMMAND...
# Compiles for an Intel GPU each OpenCL source that COMMAND explains, and fails if any spills a register.
set -euo pipefail

device=$1
shift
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
    dump=$work/${source%.cl}
    IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=$dump ocloc compile -q -file "$source" -device "$device"
    # The compiler may try several widths, and keeps the last. Its success says nothing of spills.
    listing=$(find "$dump" -name '*.asm' -printf '%T@ %p\n' | sort -n | tail -n 1 | cut -d ' ' -f 2-)
    grep -q '^//\.instCount' "$listing"
    if grep 'spill size' "$listing"; then
        cat "$source"
        exit 1
    fi
done
echo "No spills in $(find . -name '*.cl' | wc -l) kernels."
