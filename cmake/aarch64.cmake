# The toolchain file for 64-bit Arm Linux, with the compiler that scripts/test-aarch64 installs.
# The programs run under qemu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
cmake_path(SET conda NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/aarch64/conda)
set(CMAKE_C_COMPILER ${conda}/bin/aarch64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${conda}/bin/aarch64-conda-linux-gnu-g++)
set(CMAKE_FIND_ROOT_PATH ${conda}/aarch64-conda-linux-gnu/sysroot)
file(GLOB CMAKE_BUILD_RPATH ${conda}/lib/gcc/aarch64-conda-linux-gnu/*) # for libstdc++
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_FIND_ROOT_PATH})

foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
