# Downloads one file of a model. Source it.
# shellcheck shell=bash

# Usage: download MODEL FILE DESTINATION SHA256
download() {
    local destination=$3 sum=$4
    is_whole() { [[ $(sha256sum <"$1") == "$sum "* ]]; }
    if [[ -e $destination ]]; then
        is_whole "$destination" && return
        echo "$destination is there already, but is not $1's $2. Move it away first." >&2
        exit 1
    fi
    curl --fail --location --progress-bar --output "$destination.part" "https://huggingface.co/$1/resolve/main/$2"
    if ! is_whole "$destination.part"; then
        echo "$1's $2 does not have the SHA-256 sum $sum. It is left in $destination.part." >&2
        exit 1
    fi
    mv "$destination.part" "$destination"
}
