#!/usr/bin/env bash
# Compiles the same small program with Clinch and with opencl.hpp, in turn, and prints the medians.
# Takes the build's folder of generated headers.
set -euo pipefail
root=$(dirname "$0")/..
milliseconds() {
    local start=$EPOCHREALTIME
    "${CXX:-g++}" -std=c++23 "$1" -I"$root/include" -I"$headers" -c "$2" -o /dev/null
    echo $(((${EPOCHREALTIME//[.,]/} - ${start//[.,]/}) / 1000))
}
median() { printf '%s\n' "$@" | sort -n | sed -n 3p; }

headers=$1
printf '| Compile time, ms | Clinch | opencl.hpp |\n|---|--:|--:|\n'
for level in -O0 -O2; do
    ours=() theirs=()
    for _ in 1 2 3 4 5; do
        ours+=("$(milliseconds $level "$root/examples/saxpy/main.cpp")")
        theirs+=("$(milliseconds $level "$root/bench/saxpy_opencl_hpp.cpp")")
    done
    echo "| $level | $(median "${ours[@]}") | $(median "${theirs[@]}") |"
done
