#!/usr/bin/env bash
# Usage: with_runtime.sh pocl|oclgrind|INTEL_PREFIX COMMAND...
# Runs COMMAND with that OpenCL runtime's CPU device as its only GPU. A runtime that is missing is a failure.
# STAND_IN may name a library to preload over Intel's.
set -euo pipefail

runtime=$1
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export EPIFUSE_OCL_DEVICE_TYPE=cpu

case $runtime in
    pocl) OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd POCL_CACHE_DIR=$work "$@" ;;
    oclgrind)
        # It exits with 0 whatever it finds.
        oclgrind --data-races --log "$work/log" "$@"
        if [[ ! -f $work/log || -s $work/log ]]; then
            echo "Oclgrind did not run, or found faults:"
            head -n 60 "$work/log"
            exit 1
        fi
        ;;
    # Beside an older libstdc++ this runtime silently offers no platform.
    *) OCL_ICD_VENDORS=$runtime/etc/OpenCL/vendors LD_PRELOAD="$runtime/lib/libstdc++.so.6 ${STAND_IN:-}" "$@" ;;
esac
