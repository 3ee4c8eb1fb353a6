#!/usr/bin/env bash
# Usage: log_test.sh BRIDGE RUN_CLIFFS RUN_LAYERS DRIVER
# ONEDNN_VERBOSE's log has the same calls with the bridge as without, and the driver can replay them.
set -euo pipefail
unset EPIFUSE_BRIDGE EPIFUSE_VERBOSE DNNL_VERBOSE
bridge=$1 cliffs=$2 layers=$3 driver=$4

fail() { echo "$*" >&2 && exit 1; }

# Leaves out the implementation, the time, and what says only how a layout or size came about or repeats a default.
calls() {
    grep -a '^onednn_verbose,v1,primitive,exec,' | cut -d, -f6,8-12 |
        sed -E 's/:[ap0]+:blocked/::blocked/g; s/ bia:undef[^ ]*//; s/(binary_[a-z]+:[a-z0-9]+:[0-9]+):[[:alnum:]]+/\1/g' |
        sed -E 's/runtime_dims_masks:[0-9:]+//; s/(sum:[0-9]+):0/\1/'
}
diff <(ONEDNN_VERBOSE=1 "$cliffs" | calls) <(ONEDNN_VERBOSE=1 LD_PRELOAD=$bridge "$cliffs" | calls)

taken() { env LD_PRELOAD="$bridge" "$@" "$cliffs" | grep -c ',epifuse,' || true; }
all=$(taken ONEDNN_VERBOSE=1)
((all > 0)) || fail "the bridge took no call"
for setting in ONEDNN_VERBOSE=dispatch,profile_exec DNNL_VERBOSE=ALL ONEDNN_VERBOSE=2,filter=prim; do
    (($(taken "$setting") == all)) || fail "$setting misses calls"
done
for setting in ONEDNN_VERBOSE= ONEDNN_VERBOSE=profile_create ONEDNN_VERBOSE=1,filter=graph; do
    (($(taken "$setting") == 0)) || fail "$setting logs calls"
done

export EPIFUSE_BRIDGE=all ONEDNN_VERBOSE=1
diff <("$layers" | calls) <(LD_PRELOAD=$bridge "$layers" | calls)
log=$(ONEDNN_VERBOSE_TIMESTAMP=1 LD_PRELOAD=$bridge "$layers" | grep -E '^onednn_verbose,v1,[0-9.]+,.*,epifuse,')
replayed=$(ONEDNN_VERBOSE=0 "$driver" --replay=<(echo "$log"))
[[ $replayed == *"tests:6 passed:6"* ]] || fail "the replay gave: $replayed"
