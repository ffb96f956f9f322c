file(GLOB core_sources CONFIGURE_DEPENDS *_test.cpp driver/*_test.cpp device/*_test.cpp
     queue/*_test.cpp memory/*_test.cpp compile/*_test.cpp launch/*_test.cpp tune/*_test.cpp)
# These call functions that a shared library does not export.
if(BUILD_SHARED_LIBS)
  list(FILTER core_sources EXCLUDE REGEX "_inner_test.cpp$")
endif()
clinch_add_tests(core ${core_sources})
if(NOT CMAKE_CROSSCOMPILING)
  find_program(CLINCH_ORACLE_CLANG NAMES clang-22 clang)
endif()
target_compile_definitions(core_tests PRIVATE OPENCL_HEADERS="${CLINCH_OPENCL_HEADERS}"
                           ORACLE_CLANG="$<$<BOOL:${CLINCH_ORACLE_CLANG}>:${CLINCH_ORACLE_CLANG}>")
clinch_embed_kernels(core_tests NAME test_kernels
                     compile/kernels/embedded.cl compile/kernels/computed.cl
                     INCLUDE_DIRS compile/kernels/common)
target_include_directories(core_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)

# For the programs and modules that tests start or load.
function(set_up_test_aids)
  foreach(target ${ARGN})
    clinch_own_target(${target})
    target_compile_options(${target} PRIVATE -O0)
    target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  endforeach()
endfunction()

# The tests of exit put Clinch in a plugin. It exports one symbol, so that dlclose can unload it.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_executable(exit_host driver/exit/host.cpp)
  add_library(exit_plugin MODULE driver/exit/plugin.cpp)
  set_up_test_aids(exit_host exit_plugin)
  target_link_libraries(exit_plugin PRIVATE clinch::clinch)
  target_link_options(exit_plugin PRIVATE
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/driver/exit/plugin.map)
  target_compile_definitions(core_tests PRIVATE EXIT_HOST="$<TARGET_FILE:exit_host>"
                             EXIT_PLUGIN="$<TARGET_FILE:exit_plugin>")
  add_dependencies(core_tests exit_host exit_plugin)

  # The driver layer once more, with the branches that it takes on Android.
  file(GLOB driver_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/driver/*.cpp)
  add_executable(android_host driver/android/host.cpp ${driver_sources})
  add_library(android_pixel MODULE driver/android/pixel.cpp)
  set_up_test_aids(android_host android_pixel)
  target_compile_definitions(android_host PRIVATE __ANDROID__)
  target_include_directories(android_host PRIVATE $<TARGET_PROPERTY:clinch,INCLUDE_DIRECTORIES>)
  target_compile_definitions(android_pixel PRIVATE BEHIND="$<TARGET_FILE:fake_old_loader>")
  target_compile_definitions(core_tests PRIVATE ANDROID_HOST="$<TARGET_FILE:android_host>"
                             ANDROID_PIXEL="$<TARGET_FILE:android_pixel>")
  add_dependencies(core_tests android_host android_pixel)
endif()
