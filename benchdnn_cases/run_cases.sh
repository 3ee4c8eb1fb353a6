#!/usr/bin/env bash
# Runs the driver for CTest, capped to one instruction set.
# Usage: run_cases.sh ISA COMMAND...    Exits with 77, which CTest reads as skipped, if the host lacks ISA.
set -euo pipefail

isa=$1
shift
case $isa in
    AVX2) flag=avx2 kernel=jit:avx2 ;;
    AVX512_CORE) flag=avx512bw kernel=jit:avx512_core ;;
    AVX512_CORE_VNNI) flag=avx512_vnni kernel=jit:avx512_core ;;
    AVX512_CORE_BF16) flag=avx512_bf16 kernel=jit:avx512_core ;;
    *) echo "unknown instruction set $isa" >&2; exit 2 ;;
esac

if ! grep -qw "$flag" /proc/cpuinfo; then
    echo "Skipped: this processor lacks $isa."
    exit 77
fi
# A case that runs on another kernel than the cap allows is skipped, and a skip fails the test.
EPIFUSE_MAX_CPU_ISA=$isa exec "$1" "--global-impl=$kernel" "${@:2}"
