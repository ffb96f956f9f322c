# The manual's ```cpp blocks are compiled, not run. Fence a block as ```c++ to leave it out.
find_path(CLINCH_OPENCL_HPP CL/opencl.hpp)
mark_as_advanced(CLINCH_OPENCL_HPP)
if(NOT CLINCH_OPENCL_HPP)
  message(STATUS "No opencl.hpp: the manual's snippets are not compiled")
  return()
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT snippets.cpp
  COMMAND ${CMAKE_COMMAND} "-Dpages=${pages}" -Doutput=snippets.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/ExtractSnippets.cmake
  DEPENDS ${pages} ExtractSnippets.cmake
  COMMENT "Extracting the manual's snippets" VERBATIM)

add_library(docs_snippets OBJECT snippets.cpp)
clinch_own_target(docs_snippets)
target_include_directories(docs_snippets PRIVATE .)
target_include_directories(docs_snippets SYSTEM PRIVATE ${CLINCH_OPENCL_HPP})
target_link_libraries(docs_snippets PRIVATE clinch::clinch)
# A snippet may name a result only to show its type, or make its own engine; a renamed main has no
# return.
if(NOT MSVC)
  target_compile_options(docs_snippets PRIVATE -O0 -Wno-unused-variable -Wno-unused-but-set-variable
                         -Wno-shadow -Wno-return-type)
endif()
