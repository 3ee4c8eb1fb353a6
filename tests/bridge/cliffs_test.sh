#!/usr/bin/env bash
# Usage: cliffs_test.sh BRIDGE RUN_CLIFFS
# A program for oneDNN alone gives the same bytes with the bridge, which takes just what had reference code.
set -euo pipefail
unset EPIFUSE_BRIDGE

without=$("$2")
with=$(EPIFUSE_VERBOSE=1 LD_PRELOAD=$1 "$2")
diff <(echo "$without") <(grep -v '^epifuse_verbose,' <<<"$with")

# A case's own line follows the verbose line of its execution.
taken=$(grep -A 1 '^epifuse_verbose,exec,' <<<"$with" | grep '^[a-z0-9_]* ')
diff <(grep ' ref' <<<"$without" | grep -v '^stochastic ') <(echo "$taken")
