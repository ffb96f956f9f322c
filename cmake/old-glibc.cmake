# The toolchain file for x86-64 Linux with glibc 2.28, from the conda-forge packages that
# scripts/test-old-glibc installs. The programs name that glibc's own dynamic linker and libraries,
# so they run on it and not on the machine's. They are for testing, and cannot be moved.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
cmake_path(SET conda NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/old-glibc/conda)
set(CMAKE_C_COMPILER ${conda}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${conda}/bin/x86_64-conda-linux-gnu-g++)
set(sysroot ${conda}/x86_64-conda-linux-gnu/sysroot)

# The new tags let a test's LD_LIBRARY_PATH come before these folders. They do not serve a driver's
# own needs, so the program loads librt for it.
set(CMAKE_EXE_LINKER_FLAGS_INIT
    "-Wl,--dynamic-linker=${sysroot}/lib64/ld-linux-x86-64.so.2,--enable-new-dtags")
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -Wl,--push-state,--no-as-needed,-lrt,--pop-state")
set(CMAKE_BUILD_RPATH ${sysroot}/lib64 ${conda}/lib)

set(CMAKE_FIND_ROOT_PATH ${sysroot})
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
