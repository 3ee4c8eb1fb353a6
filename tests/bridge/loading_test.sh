#!/usr/bin/env bash
# Usage: loading_test.sh BUILD_DIR HOST PLUGIN OTHER_VERSION OLD_PLUGIN LLVM_PLUGIN
# The installed bridge, in processes that have no oneDNN, load it late, or have one that it does not know.
set -euo pipefail
unset EPIFUSE_BRIDGE EPIFUSE_VERBOSE
host=$2 plugin=$3 other_version=$4 old_plugin=$5 llvm_plugin=$6

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work" >/dev/null
bridge=$(echo "$work"/lib*/libepifuse_dnnl.so)

fail() { echo "$*" >&2 && exit 1; }

# Usage: expect PATTERN [VARIABLE=VALUE]...
# Whatever is said about it, the plug-in's matmul must come out right.
expect() {
    local output
    output=$(env LD_PRELOAD="$bridge" "${@:2}" "$host" "$plugin" 2>&1)
    # shellcheck disable=SC2053
    [[ $output == $1"result 19 22 43 50" ]] || fail "expected '$1' with ${*:2}, got: $output"
}

if nm -D --defined-only "$bridge" | grep -v ' dnnl_'; then fail "the bridge exports more than oneDNN's functions"; fi
if LD_PRELOAD=$bridge cat /proc/self/maps | grep -E 'libdnnl|libepifuse\.|libstdc|libgomp'; then
    fail "the bridge loads libraries into a process without oneDNN"
fi

expect '' EPIFUSE_BRIDGE=all
expect 'epifuse_verbose,exec,cpu,matmul,*' EPIFUSE_BRIDGE=all EPIFUSE_VERBOSE=1
expect $'epifuse_verbose,bridge,matmul,*,2x2:2x2:2x2,oneDNN has tuned code for it\n' EPIFUSE_VERBOSE=1
expect 'epifuse_verbose,exec,cpu,matmul,jit:avx2,*' EPIFUSE_BRIDGE=all EPIFUSE_VERBOSE=1 ONEDNN_MAX_CPU_ISA=AVX2
expect $'epifuse_verbose,bridge,matmul,*capped below AVX2\n' EPIFUSE_BRIDGE=all EPIFUSE_VERBOSE=1 ONEDNN_MAX_CPU_ISA=SSE41

output=$(LD_PRELOAD=$bridge EPIFUSE_VERBOSE=1 "$host" 2>&1)
[[ $output == "epifuse: no call to oneDNN reached the bridge"*statically* ]] || fail "without oneDNN, got: $output"

output=$(LD_PRELOAD=$bridge EPIFUSE_BRIDGE=all EPIFUSE_VERBOSE=1 "$host" "$plugin" "$old_plugin" 2>&1)
[[ $output == *"oneDNN is 2."*$'\nzero point 7\ndestroyed 0\nepifuse_verbose,exec,cpu,matmul,'*"result 19 22 43 50" ]] ||
    fail "with two copies of oneDNN, got: $output"

output=$(LD_PRELOAD=$bridge EPIFUSE_BRIDGE=all EPIFUSE_VERBOSE=1 OMP_NUM_THREADS=4 "$host" "$llvm_plugin" 2>&1)
taken=$'*epifuse_verbose,exec,cpu,matmul,*\n'
# shellcheck disable=SC2053
[[ $output == $taken$'asked for 1, has 1\n'$taken"asked for 3, has 3" ]] || fail "on LLVM's OpenMP, got: $output"

# Usage: expect_off REASON [VARIABLE=VALUE]...
expect_off() { expect "epifuse: the bridge is off: $1"$'\n' EPIFUSE_BRIDGE=all EPIFUSE_VERBOSE=1 "${@:2}"; }
expect_off "EPIFUSE_BRIDGE is 'everything', expected 'all' or nothing" EPIFUSE_BRIDGE=everything
both="LD_PRELOAD=$bridge $other_version"
for version in 2.12 3.10 3.14 4.12; do
    expect_off "oneDNN is $version, expected 3.11 to 3.13" "$both" CLAIMED_VERSION="$version 2"
done
expect_off "this oneDNN was not built for OpenMP" "$both" CLAIMED_VERSION="3.13 8"
rm "${bridge%.so}_core.so"
expect_off "*libepifuse_dnnl_core.so: cannot open shared object file: No such file or directory"
