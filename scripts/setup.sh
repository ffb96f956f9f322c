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

library_packages=(g++ cmake ninja-build opencl-c-headers ocl-icd-libopencl1 libfmt-dev
                  nlohmann-json3-dev libxxhash-dev libcli11-dev libpng-dev)
peer_packages=(ocl-icd-opencl-dev opencl-clhpp-headers)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev libclblast-dev libvkfft-dev clinfo "${peer_packages[@]}")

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

# Installs PoCL if the machine has no OpenCL device. Takes the path of the tool.
ensure_device() {
    [[ $(CLINCH_DEVICE='' "$1" devices --json 2>/dev/null) == *'"default": true'* ]] ||
        install_packages pocl-opencl-icd
}
