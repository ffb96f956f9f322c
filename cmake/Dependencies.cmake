# Each dependency comes from the system if it is there, and else from a pinned download.
include(FetchContent)

# The folder that holds `header`, in `variable`. All of the library's dependencies are used as
# headers alone, so that a consumer links none of them.
function(clinch_find_headers variable header repository tag subfolder)
  find_path(${variable} ${header})
  mark_as_advanced(${variable})
  if(NOT ${variable})
    string(TOLOWER ${variable} name)
    FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag}
                         GIT_SHALLOW ON SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(${name})
    set(${variable} ${${name}_SOURCE_DIR}/${subfolder} PARENT_SCOPE)
    set(${variable}_FETCHED ON PARENT_SCOPE)
  endif()
endfunction()

clinch_find_headers(CLINCH_OPENCL_HEADERS CL/cl_icd.h KhronosGroup/OpenCL-Headers v2026.12.21 "")
clinch_find_headers(CLINCH_FMT_HEADERS fmt/format.h fmtlib/fmt 12.2.1 include)
clinch_find_headers(CLINCH_JSON_HEADERS nlohmann/json.hpp nlohmann/json v3.12.0 include)
clinch_find_headers(CLINCH_XXHASH_HEADERS xxhash.h Cyan4973/xxHash v0.8.4 "")

# What the project's own targets are compiled with.
function(clinch_own_target target)
  target_include_directories(${target} SYSTEM PRIVATE ${CLINCH_OPENCL_HEADERS} ${CLINCH_FMT_HEADERS}
                             ${CLINCH_JSON_HEADERS} ${CLINCH_XXHASH_HEADERS} ${CLINCH_CLI11_HEADERS})
  target_compile_features(${target} PRIVATE cxx_std_23)
  target_compile_definitions(${target} PRIVATE FMT_HEADER_ONLY $<$<BOOL:${WIN32}>:NOMINMAX>)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  if(MSVC)
    target_compile_options(${target} PRIVATE /utf-8) # fmt 11 and later insist on it
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
      # GCC gives the first for unity builds and the other two, wrongly, for fmt.
      "$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;-Wno-array-bounds;-Wno-stringop-overflow>")
  endif()
endfunction()

if(CLINCH_BUILD_TOOL OR CLINCH_BUILD_EXAMPLES OR CLINCH_BUILD_BENCHMARKS)
  clinch_find_headers(CLINCH_CLI11_HEADERS CLI/CLI.hpp CLIUtils/CLI11 v2.7.2 include)
endif()
