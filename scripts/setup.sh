# Sourced by the other scripts, from the repository's root.

# Installs those of the Debian packages that are missing. Other systems are told what is needed.
install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This needs the equivalents of these Debian packages: $*" >&2
        return
    fi
    local package missing=() sudo=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing${sudo[*]:+ with sudo}: ${missing[*]}"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# GCC 16 and CMake 4.4 must be there already.
library_packages=(ninja-build opencl-c-headers ocl-icd-libopencl1 libfmt-dev
                  nlohmann-json3-dev libxxhash-dev libcli11-dev libpng-dev)
peer_packages=(ocl-icd-opencl-dev opencl-clhpp-headers)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev libclblast-dev libvkfft-dev
               librandom123-dev clinfo "${peer_packages[@]}")

# Configures and builds a preset. Arguments that start with -D go to CMake; the rest are targets.
build() {
    local preset=$1 argument options=() targets=()
    shift
    for argument in "$@"; do
        [[ $argument == -D* ]] && options+=("$argument") || targets+=(--target "$argument")
    done
    cmake --preset "$preset" --log-level=WARNING ${options[@]+"${options[@]}"} >/dev/null
    cmake --build --preset "$preset" --parallel "$(getconf _NPROCESSORS_ONLN)" ${targets[@]+"${targets[@]}"}
}

cross_packages=(ninja-build googletest opencl-c-headers libfmt-dev nlohmann-json3-dev libxxhash-dev
                libcli11-dev)

# Installs conda-forge's packages into build/NAME/conda: cross_tools NAME PACKAGE...
cross_tools() {
    [[ ! -d build/$1/conda/bin ]] || return 0
    command -v micromamba >/dev/null || { echo "FAILED: this needs micromamba" >&2; exit 1; }
    micromamba create -y -q -p "$PWD/build/$1/conda" --override-channels -c conda-forge "${@:2}"
}

# Configures build/NAME with the toolchain file cmake/TOOLCHAIN.cmake, unoptimised, and builds the
# targets: cross_build NAME TOOLCHAIN TARGET... It needs the cross_packages.
cross_build() {
    local build=$PWD/build/$1 toolchain=$PWD/cmake/$2.cmake name options=()
    # One unit for each target is quickest, but MinGW's linker takes minutes over so large an object.
    [[ $2 == mingw ]] || options+=(-DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
    # The dependencies are portable headers, but their folder is full of this system's own.
    mkdir -p "$build/headers"
    ln -sf /usr/include/{CL,fmt,nlohmann,CLI,xxhash.h} "$build/headers"
    for name in OPENCL FMT JSON XXHASH CLI11; do options+=("-DCLINCH_${name}_HEADERS=$build/headers"); done
    if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
    cmake -B "$build" -G Ninja --log-level=WARNING --toolchain "$toolchain" "${options[@]}" \
        -DFETCHCONTENT_SOURCE_DIR_GOOGLETEST=/usr/src/googletest -DBUILD_GMOCK=OFF \
        -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 -DCMAKE_COMPILE_WARNING_AS_ERROR=ON \
        -DCMAKE_UNITY_BUILD=ON -DCLINCH_BUILD_EXAMPLES=OFF
    cmake --build "$build" --target "${@:3}"
}

# Installs PoCL if the machine has no OpenCL device. Takes the path of the tool.
ensure_device() {
    [[ $(CLINCH_DEVICE='' "$1" devices --json 2>/dev/null) == *'"default": true'* ]] ||
        install_packages pocl-opencl-icd
}
