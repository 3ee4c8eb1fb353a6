#!/usr/bin/env bash
# Usage: CXX=COMPILER fetch_content_test.sh BUILD_DIR [CMAKE_OPTION]...
# Commits the working tree to a new repository, and builds a project that fetches it from there.
set -euo pipefail
source "$(dirname "$0")/checks.sh"

# The user's own settings, such as a signing key or default flags, have no part in this.
export GIT_CONFIG_GLOBAL=/dev/null
unset CXXFLAGS CMAKE_BUILD_TYPE CMAKE_EXPORT_COMPILE_COMMANDS

git init -q --bare --initial-branch=main epifuse.git
echo "/${1#"$project"/}" >epifuse.git/info/exclude
snapshot=(git -C "$project" --git-dir="$work/epifuse.git" --work-tree=. -c user.name=test -c user.email=test)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit -q -m "The working tree"

# One translation unit and no build type, so no optimiser, is by far the quickest build.
cmake -S consumer -B parent -G Ninja -DEPIFUSE_URL="file://$work/epifuse.git" \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 "${@:2}"
cmake --build parent -j 1
check_consumers parent
check_exports parent/_deps/epifuse-build/src/libepifuse.so

grep -qx 'CMAKE_BUILD_TYPE:STRING=' parent/CMakeCache.txt || fail "the parent's build type was changed"
commands=$(ninja -C parent -t commands)
own=$(grep -e '-o CMakeFiles/with_.* -c ' <<<"$commands")
[[ ! $own =~ \ -([DOWfm]|std=.*20) ]] || fail "flags reach the parent: $own"
others=$(grep -oE 'epifuse-src/(tests|tools|examples)/\S*| -march=\S*' <<<"$commands") || true
[[ -z $others ]] || fail "the parent builds with $others"
for file in compile_commands.json CPackConfig.cmake; do
    [[ ! -e parent/$file ]] || fail "the parent was given a $file"
done
cmake --install parent --prefix installed
[[ ! -e installed ]] || fail "the parent installs $(find installed -type f)"
