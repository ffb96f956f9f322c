# The same fake twice: as a vendor's driver, and as a whole library that stops at OpenCL 1.2.
add_library(fake_core OBJECT buffers.cpp events.cpp launches.cpp machine.cpp objects.cpp order.cpp
            queues.cpp svm.cpp)
clinch_own_target(fake_core)
set_target_properties(fake_core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_include_directories(fake_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(fake_core PUBLIC Threads::Threads)
target_compile_options(fake_core PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
foreach(name fake_driver fake_old_loader)
  add_library(${name} MODULE exports.cpp)
  clinch_own_target(${name})
  target_link_libraries(${name} PRIVATE fake_core)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endforeach()
target_compile_definitions(fake_old_loader PRIVATE AS_LOADER)

# It has the system loader's file name, so that LD_LIBRARY_PATH puts it in that one's place.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(fake_new_loader MODULE new_loader.cpp)
  clinch_own_target(fake_new_loader)
  target_include_directories(fake_new_loader PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(fake_new_loader PRIVATE -O0 -fno-sanitize=all)
  set_target_properties(fake_new_loader PROPERTIES OUTPUT_NAME OpenCL SUFFIX .so.1
                        LIBRARY_OUTPUT_DIRECTORY new_loader)
  add_dependencies(fake_driver fake_new_loader)
endif()
