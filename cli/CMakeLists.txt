# The doctor's reasoning is a library, so that tests can put it on machines that they only describe.
add_library(clinch_diagnosis OBJECT doctor/diagnosis.cpp)
add_executable(clinch_tool main.cpp build.cpp cache.cpp devices.cpp error.cpp output.cpp
  doctor/child.cpp doctor/doctor.cpp doctor/host.cpp doctor/registry.cpp doctor/trial.cpp)
foreach(target clinch_diagnosis clinch_tool)
  clinch_own_target(${target})
  target_include_directories(${target} PUBLIC . PRIVATE ../src)
endforeach()
# The tool uses two of the library's private files. A shared library hides them, so it gets copies.
if(BUILD_SHARED_LIBS)
  target_sources(clinch_tool PRIVATE ../src/driver/library.cpp ../src/driver/text.cpp)
  target_link_libraries(clinch_tool PRIVATE ${CMAKE_DL_LIBS})
endif()
target_link_libraries(clinch_tool PRIVATE clinch::clinch clinch_diagnosis)
set_target_properties(clinch_tool PROPERTIES OUTPUT_NAME clinch)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS CLINCH_TOOL_VERSION="${PROJECT_VERSION}")
