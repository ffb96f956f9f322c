find_package(GTest QUIET)
if(NOT GTest_FOUND)
  set(INSTALL_GTEST OFF)
  FetchContent_Declare(googletest GIT_REPOSITORY https://github.com/google/googletest.git
                       GIT_TAG v1.18.0 GIT_SHALLOW ON)
  FetchContent_MakeAvailable(googletest)
endif()
find_package(rapidcheck QUIET)
include(GoogleTest)

add_subdirectory(fake)

add_library(clinch_test_support OBJECT support/support.cpp)
clinch_own_target(clinch_test_support)
target_include_directories(clinch_test_support PUBLIC .)
target_link_libraries(clinch_test_support PUBLIC clinch::clinch GTest::gtest Threads::Threads
                      ${CMAKE_DL_LIBS})
target_compile_definitions(clinch_test_support PUBLIC
  FAKE_DRIVER="$<TARGET_FILE:fake_driver>" FAKE_OLD_LOADER="$<TARGET_FILE:fake_old_loader>"
  SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# EMULATOR goes before a built program in a shell's command.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
target_compile_definitions(clinch_test_support PUBLIC EMULATOR="${emulator}"
                           CROSS_BUILT=$<BOOL:${CMAKE_CROSSCOMPILING}>)
add_dependencies(clinch_test_support fake_driver fake_old_loader)
if(rapidcheck_FOUND)
  target_link_libraries(clinch_test_support PUBLIC rapidcheck)
  target_compile_definitions(clinch_test_support PUBLIC HAVE_RAPIDCHECK)
endif()

# A test program, <name>_tests, whose tests carry the label <name>.
function(clinch_add_tests name)
  add_executable(${name}_tests ${ARGN})
  clinch_own_target(${name}_tests)
  target_link_libraries(${name}_tests PRIVATE clinch_test_support)
  # Optimising the tests takes longer than running them.
  target_compile_options(${name}_tests PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name} TIMEOUT 300)
endfunction()

include(core.cmake)
foreach(folder algorithm cli docs examples interop)
  add_subdirectory(${folder})
endforeach()
