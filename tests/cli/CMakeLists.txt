# The tests run the tool as a user does, with a POSIX system's drivers and paths.
if(NOT TARGET clinch_tool OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()

# Drivers that cannot be loaded: one lacks a library, and one a version of libstdc++'s symbols. The
# libraries that they were linked with lie where the dynamic linker does not look.
add_library(cli_lost_library SHARED broken_driver.cpp)
add_library(cli_future_libstdcxx SHARED broken_driver.cpp)
target_link_options(cli_future_libstdcxx PRIVATE -nostdlib LINKER:-soname,libstdc++.so.6
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/future.map)
set_target_properties(cli_future_libstdcxx PROPERTIES NO_SONAME ON)
foreach(needed lost_library future_libstdcxx)
  add_library(cli_needs_${needed} MODULE broken_driver.cpp)
  target_compile_definitions(cli_needs_${needed} PRIVATE AS_DRIVER)
  target_link_libraries(cli_needs_${needed} PRIVATE cli_${needed})
  set_target_properties(cli_needs_${needed} PROPERTIES SKIP_BUILD_RPATH ON)
endforeach()

clinch_add_tests(cli commands_test.cpp clinfo_test.cpp doctor_test.cpp)
target_link_libraries(cli_tests PRIVATE clinch_diagnosis)
target_compile_definitions(cli_tests PRIVATE TOOL="$<TARGET_FILE:clinch_tool>"
  NEEDS_LOST_LIBRARY="$<TARGET_FILE:cli_needs_lost_library>"
  NEEDS_FUTURE_LIBSTDCXX="$<TARGET_FILE:cli_needs_future_libstdcxx>")
add_dependencies(cli_tests clinch_tool cli_needs_lost_library cli_needs_future_libstdcxx)
