# What the scripts share. Source it; it leaves you in the project's root.
# shellcheck shell=bash
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

build=${EPIFUSE_BUILD_DIR:-build}
onednn=${EPIFUSE_ONEDNN_PREFIX:-$PWD/.deps/onednn}
intel_opencl=$PWD/.deps/intel-opencl
python_tools=$PWD/.deps/python
pytorch=$PWD/.deps/pytorch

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
        libutf8proc-dev ocl-icd-opencl-dev opencl-clhpp-headers "$@"
}
need_test_packages() {
    need_build_packages libgtest-dev libgmock-dev libzydis-dev qemu-user git clang libomp-dev libopenblas-dev \
        pocl-opencl-icd oclgrind libclblast-dev libdnnl2 python3 curl "$@"
}

has_onednn() { [[ -d $onednn/lib/cmake/dnnl ]]; }

# Usage: from_conda_forge PREFIX PACKAGE...
from_conda_forge() {
    local conda
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return
    say "Installing ${*:2} from conda-forge into $1"
    "$conda" create -y -q -p "$1" --override-channels -c conda-forge "${@:2}" >/dev/null
}

# Once these are there, the tests of the kernels for Intel's GPUs are part of the suite.
need_intel_opencl() {
    need_packages intel-opencl-icd
    [[ -d $intel_opencl/etc/OpenCL ]] || from_conda_forge "$intel_opencl" intel-opencl-rt=2026.2.0
}

# oneDNN 3 is only for comparisons. Debian's is too old, so it comes from conda-forge if that can be had.
want_onednn() {
    has_onednn || from_conda_forge "$onednn" 'onednn=3.13.4=omp*' || true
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
    if [[ -d $intel_opencl ]]; then options+=(-DEPIFUSE_INTEL_OPENCL="$intel_opencl"); fi
    cmake -S . -B "$1" -G Ninja -DEPIFUSE_WERROR="${EPIFUSE_WERROR:-OFF}" "${options[@]}" "${@:2}" >/dev/null
}

# Usage: build_tools TARGET...
build_tools() {
    need_build_packages
    say "Building in $build"
    # A build that scripts/test made keeps its tests. A new one needs none of their packages.
    if [[ -f $build/build.ninja ]]; then configure "$build"; else configure "$build" -DEPIFUSE_BUILD_TESTS=OFF; fi
    cmake --build "$build" --target "$@" --parallel "$(nproc)" >&2
}

need_python_tools() {
    need_packages python3-venv python3-dev
    [[ -d $python_tools ]] || python3 -m venv "$python_tools"
    "$python_tools/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.5 mypy==2.4.1 matplotlib==3.11.2 \
        nanobind==3.1.0
}

# Only for comparisons. It takes several gigabytes.
need_pytorch() {
    need_packages python3-venv python3-dev
    [[ -d $pytorch ]] || python3 -m venv "$pytorch"
    "$pytorch/bin/pip" install --quiet --disable-pip-version-check torch==2.16.0 transformers==5.27.1 \
        onnxruntime==1.32.0 onnxscript==0.7.2 openvino==2026.5.1
}
