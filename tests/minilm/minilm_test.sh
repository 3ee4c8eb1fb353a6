#!/usr/bin/env bash
# Usage: minilm_test.sh MINILM SOURCE_DIR
# Runs the example on its real weights. pytorch.txt is what tools/pytorch/minilm.py prints for sentences.txt.
set -euo pipefail
minilm=$1 here=$2/tests/minilm model=$2/.deps/minilm

if ! "$2/scripts/download_minilm" "$model"; then
    echo "The model cannot be downloaded."
    exit 77
fi
fail() {
    echo "$*"
    exit 1
}

mapfile -t sentences <"$here/sentences.txt"
paste <("$minilm" --embeddings "$model" "${sentences[@]}" | tr ' ' '\n') <(tr ' ' '\n' <"$here/pytorch.txt") |
    awk 'NF == 2 && $1 ~ /[0-9]/ && ($1 - $2) ^ 2 < 1e-5 ^ 2 { ++agreed } END { exit agreed != 4 * 384 }' ||
    fail "the embeddings differ from PyTorch's"

[[ $("$minilm" "$model" "A cat." "a  CAT ." | tail -1) == " 1.000  a  CAT ." ]] || fail "the same tokens give another vector"

# Usage: refuses MESSAGE ARGUMENT...
refuses() {
    local said
    if said=$("$minilm" "${@:2}" 2>&1) || [[ $said != *"$1"* ]]; then fail "expected '$1', got '$said'"; fi
}
refuses "at least one sentence" "$model"
refuses "vocab.txt: cannot be read" "$here" text
refuses "Invalid UTF-8" "$model" $'caf\xe9'
refuses "sentence 2 has 602 tokens" "$model" text "$(printf 'a %.0s' {1..600})"
