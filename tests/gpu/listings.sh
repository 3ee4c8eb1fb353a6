# What the tests of Intel's GPU compiler share. Source it.
# shellcheck shell=bash

# Usage: save_sources DIRECTORY
# Saves each OpenCL source in the explanations on stdin, as 1.cl, 2.cl and so on.
save_sources() {
    awk -v to="$1" '
        /^\/\/ The end of the source\.$/ { close(file); file = "" }
        file { print > file }
        /^OpenCL C:$/ { file = to "/" ++count ".cl" }'
}

# Usage: listing_of SOURCE DEVICE
# Prints the assembly of the source's last kernel, and fails if that spills a register.
listing_of() {
    local dump=${1%.cl}.$2 listing
    IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=$dump ocloc compile -q -file "$1" -device "$2" -out_dir "$dump" >&2
    # Its success says nothing of spills. It may try again after one, and keeps the last listing.
    listing=$(find "$dump" -name '*.asm' -printf '%T@ %p\n' | sort -n | tail -n 1 | cut -d ' ' -f 2-)
    if ! grep -q '^//\.instCount' "$listing" || grep 'spill size' "$listing" >&2; then
        echo "On $2, in:" >&2
        cat "$1" >&2
        return 1
    fi
    cat "$listing"
}
