#!/usr/bin/env bash
# Usage: CXX=COMPILER release_test.sh BUILD_DIR COMMIT
# Builds the examples of a release against today's installation, and runs them and that release's batch files.
set -euo pipefail
source "$(dirname "$0")/checks.sh"

if ! git -C "$project" cat-file -e "$2^{commit}"; then
    echo "This copy of the project has no git history back to $2."
    exit 77
fi
git -C "$project" archive "$2" examples benchdnn_cases | tar -x
cmake --install "$1" --prefix prefix >/dev/null

cmake -S examples -B built -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix"
cmake --build built -j 1
[[ $(built/example_matmul) == "7 0 4 0" ]] || fail "example_matmul gives a wrong result"
for example in built/programs/example_*; do "$example"; done
# The one file of this example that uses the library.
"$CXX" -std=c++20 -fsyntax-only -I prefix/include examples/resnet50/network.cpp

# Usage: run_batch MODE DRIVER FILE
run_batch() {
    prefix/bin/epifuse-bench "--mode=$1" "--$2" "--batch=$PWD/benchdnn_cases/$3" >output || fail "$3: $(tail output)"
    grep -qE '^tests:([1-9][0-9]*) passed:\1 ' output || fail "$3: $(tail output)"
}

sed -n 's/^add_cases(\([a-z]*\) \([a-z_]*\).*/\1 \2/p' benchdnn_cases/CMakeLists.txt >checked
[[ -s checked ]] || fail "the release lists no batch files"
while read -r driver file; do run_batch C "$driver" "$file"; done <checked
# The reference would take minutes over the speed suites, so these are only created.
for suite in benchdnn_cases/{conv,matmul}_*; do
    suite=${suite##*/}
    run_batch I "${suite%%_*}" "$suite"
done
for file in tour test_gpu test_gpu_sub_groups; do run_batch I matmul "$file"; done
