#!/usr/bin/env bash
# Usage: samples_test.sh SOURCE_DIR
# Each C++ sample of the manual follows a comment that names a file which the tests compile, and is a passage of it.
set -euo pipefail
cd "$1"

flatten() { tr -s ' \n' ' ' | sed 's/^ //; s/ $//'; }

checked=0
for page in README.md docs/*.md; do
    for line in $(grep -n '^```cpp$' "$page" | cut -d: -f1); do
        file=$(sed -n "$((line - 1))s/^<!-- \(.*\) -->$/\1/p" "$page")
        sample=$(sed -n "$((line + 1)),/^\`\`\`$/p" "$page" | sed '$d' | flatten)
        if [[ ! -f $file || $(flatten <"$file") != *"$sample"* ]]; then
            echo "$page:$line: this sample is no passage of ${file:-a file named on the line before}"
            exit 1
        fi
        checked=$((checked + 1))
    done
done
((checked > 0))
