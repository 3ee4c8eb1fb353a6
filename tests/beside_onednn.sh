#!/usr/bin/env bash
# Usage: beside_onednn.sh LEAST DRIVER ARGUMENT...
# Checks cases with --vs=onednn, and fails unless oneDNN itself confirmed at least LEAST of them.
# Where LEAST is 0 and it refused them all, the test is skipped.
set -euo pipefail

status=0
output=$("$2" --vs=onednn "${@:3}") || status=$?
echo "$output"
((status == 0)) || exit "$status"

confirmed=$(grep -c 'oneDNN agrees' <<<"$output") || true
echo "oneDNN confirmed $confirmed cases, and must confirm $1."
((confirmed >= $1)) || exit 1
((confirmed > 0)) || exit 77
