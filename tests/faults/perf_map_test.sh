#!/usr/bin/env bash
# Usage: perf_map_test.sh PROGRAM
# PROGRAM's kernels get names for perf if EPIFUSE_PERF_MAP asks for them, and only then.
set -euo pipefail

# Prints the map that a run leaves, and removes it. An earlier process of that number may have left one too.
map_of_a_run() {
    (rm -f "/tmp/perf-$BASHPID.map" && EPIFUSE_PERF_MAP=$1 exec "$2" >/dev/null) &
    wait $! || exit
    if [[ -e /tmp/perf-$!.map ]]; then cat "/tmp/perf-$!.map" && rm "/tmp/perf-$!.map"; fi
}

unasked=$(map_of_a_run 0 "$1")
asked=$(map_of_a_run 1 "$1")
echo "$asked"
[[ -z $unasked ]]
grep -qE '_tile_2x[0-9]+' <<<"$asked"
[[ $(grep -cvE '^[0-9a-f]{8,} [0-9a-f]{1,5} epifuse_avx[a-z0-9_]+$' <<<"$asked") == 0 ]]
