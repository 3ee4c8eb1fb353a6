#!/usr/bin/env bash
# Usage: with_isa.sh ISA COMMAND...
# Runs COMMAND capped to ISA. Exits with 77, which CTest reads as skipped, if this processor lacks it.
set -euo pipefail

isa=$1
shift
case $isa in
    AVX2) flags=avx2 ;;
    AVX2_VNNI) flags='avx_vnni|avx512_vnni' ;;
    AVX512_CORE) flags=avx512bw ;;
    AVX512_CORE_VNNI) flags=avx512_vnni ;;
    AVX512_CORE_BF16) flags=avx512_bf16 ;;
    AVX512_CORE_AMX) flags=amx_tile ;;
    *) echo "unknown instruction set $isa" >&2; exit 2 ;;
esac

if ! grep -qwE "$flags" /proc/cpuinfo; then
    echo "Skipped: this processor lacks $isa."
    exit 77
fi
EPIFUSE_MAX_CPU_ISA=$isa exec "$@"
