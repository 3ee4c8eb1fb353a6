# What scripts/run, scripts/test, scripts/lint and .ci/run share. Source it; it leaves you in the project's root.
# shellcheck shell=bash
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

build=${EPIFUSE_BUILD_DIR:-build}
onednn=${EPIFUSE_ONEDNN_PREFIX:-$PWD/.deps/onednn}

say() { echo "== $*" >&2; }

# Installs those of the named Debian packages that are missing.
need_packages() {
    local package missing=() sudo=()
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian. Make sure that you have the equivalents of: $*"
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_packages() {
    need_packages g++ cmake ninja-build pkgconf libfmt-dev libxbyak-dev libstb-dev nlohmann-json3-dev \
        ocl-icd-opencl-dev opencl-clhpp-headers "$@"
}
need_test_packages() {
    need_build_packages libgtest-dev libgmock-dev libzydis-dev qemu-user git clang libomp-dev libopenblas-dev "$@"
}

has_onednn() { [[ -d $onednn/lib/cmake/dnnl ]]; }

# oneDNN 3 is only for comparisons. Debian's is too old, so it comes from conda-forge if that can be had.
want_onednn() {
    local conda
    if ! has_onednn && conda=$(command -v micromamba || command -v mamba || command -v conda); then
        say "Installing oneDNN from conda-forge into $onednn"
        "$conda" create -y -q -p "$onednn" --override-channels -c conda-forge 'onednn=3.13.4=omp*' >/dev/null || true
    fi
    has_onednn && return
    if [[ -n ${EPIFUSE_REQUIRE_ONEDNN:-} ]]; then
        say "oneDNN is required here, and could not be installed from conda-forge."
        exit 1
    fi
    say "No oneDNN (it takes micromamba or conda, and conda-forge): the oneDNN comparisons are skipped."
}

# Usage: configure DIRECTORY [CMAKE_OPTION]...
configure() {
    local options=(-DCMAKE_DISABLE_FIND_PACKAGE_dnnl=ON)
    if has_onednn; then options=(-DCMAKE_DISABLE_FIND_PACKAGE_dnnl=OFF -Ddnnl_DIR="$onednn/lib/cmake/dnnl"); fi
    cmake -S . -B "$1" -G Ninja -DEPIFUSE_WERROR="${EPIFUSE_WERROR:-OFF}" "${options[@]}" "${@:2}" >/dev/null
}
