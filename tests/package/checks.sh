# What the package's tests share. Source it; it leaves you in a temporary folder, with the consumer project in it.
# shellcheck shell=bash
project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
cp -r "$project/tests/package/consumer" .
cp "$project/examples/matmul.cpp" consumer

fail() {
    echo "$*" >&2
    exit 1
}

needed_by() { objdump -p "$1" | awk '$1 == "NEEDED" { print $2 }'; }

# Usage: check_consumers FOLDER
check_consumers() {
    local program
    for program in "$1"/with_{shared,static}; do
        [[ $("$program") == "7 0 4 0" ]] || fail "$program gives a wrong result"
    done
    [[ $(needed_by "$1/with_shared" | grep epifuse) == libepifuse.so.0 ]] || fail "$1/with_shared lacks the soname"
    [[ $(needed_by "$1/with_static") != *epifuse* ]] || fail "$1/with_static needs the shared library"
}

# Usage: check_exports LIBRARY
# Each symbol must be in namespace epifuse, and each part of its name must be a word of the public headers' code.
check_exports() {
    local names strangers
    names=$(nm --dynamic --defined-only --demangle --just-symbols "$1" |
        sed -E 's/^(typeinfo|typeinfo name|vtable) for //; s/[[(].*//')
    grep -qx epifuse::primitive::execute <<<"$names" || fail "$1 does not export the public API"
    strangers=$(
        grep -v '^epifuse::' <<<"$names"
        grep -oE '\w+' <<<"$names" | sort -u |
            grep -vxFf <(sed 's|//.*||' "$project"/include/epifuse/*.hpp | grep -oE '\w+')
    ) || true
    [[ -z $strangers ]] || fail "$1 exports more than the public API: $strangers"
}
