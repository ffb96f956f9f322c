cmake_minimum_required(VERSION 4.4)
project(clinch VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A safe and fast OpenCL host library for C++23")
# The cross compilers that test other systems are a release behind.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16
   AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Clinch needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none, and scanning rules out unity builds

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
option(CLINCH_BUILD_TOOL "Build the clinch command" ${PROJECT_IS_TOP_LEVEL})
option(CLINCH_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(CLINCH_BUILD_BENCHMARKS "Build the benchmarks, which need the peers" OFF)
option(CLINCH_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(GenerateExportHeader)
include(cmake/Dependencies.cmake)
include(cmake/EmbedKernels.cmake)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(clinch ${sources})
add_library(clinch::clinch ALIAS clinch)
clinch_own_target(clinch)
target_compile_features(clinch PUBLIC cxx_std_23)
target_compile_options(clinch PUBLIC $<$<CXX_COMPILER_ID:MSVC>:/Zc:preprocessor>)
target_include_directories(clinch PRIVATE src PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(clinch SYSTEM INTERFACE $<BUILD_INTERFACE:${CLINCH_OPENCL_HEADERS}>)
target_link_libraries(clinch PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(clinch PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
if(BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  target_link_options(clinch PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_target_properties(clinch PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)
endif()
generate_export_header(clinch EXPORT_MACRO_NAME CLINCH_API EXPORT_FILE_NAME include/clinch/export.hpp)
include(src/algorithm/kernels.cmake)

if(CLINCH_BUILD_TOOL)
  add_subdirectory(cli)
endif()
if(CLINCH_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(CLINCH_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CLINCH_INSTALL)
  include(cmake/Install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Doxygen.cmake)
endif()
