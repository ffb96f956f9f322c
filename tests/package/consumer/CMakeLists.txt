# A user's project, which scripts/test-packages builds outside the checkout. It asks for no standard.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

if(FROM_FOLDER)
  add_subdirectory(${FROM_FOLDER} clinch)
elseif(FROM_GIT)
  include(FetchContent)
  FetchContent_Declare(clinch GIT_REPOSITORY ${FROM_GIT} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(clinch)
else()
  find_package(clinch ${WANTED_VERSION} REQUIRED)
endif()

foreach(target clinch_tool clinch_test_support doxygen)
  if(TARGET ${target})
    message(FATAL_ERROR "Clinch added ${target} unasked")
  endif()
endforeach()

add_executable(embedding embedding.cpp)
target_link_libraries(embedding PRIVATE clinch::clinch)
clinch_embed_kernels(embedding kernels/answer.cl)
