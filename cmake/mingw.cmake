# The toolchain file for 64-bit Windows, with the MinGW that scripts/test-windows installs. The
# programs run under Wine.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
cmake_path(SET conda NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/windows/conda)
set(CMAKE_C_COMPILER ${conda}/bin/x86_64-w64-mingw32-gcc)
set(CMAKE_CXX_COMPILER ${conda}/bin/x86_64-w64-mingw32-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

# The programs then need none of MinGW's own libraries beside them.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -static)
endforeach()
# Unoptimised templates make more sections than a plain object file holds.
set(CMAKE_CXX_FLAGS_INIT -Wa,-mbig-obj)

set(CMAKE_FIND_ROOT_PATH ${conda}/x86_64-w64-mingw32/sysroot)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
