# The install rules. Every installed file finds the others by relative paths, so the tree can move.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/clinch)

install(TARGETS clinch EXPORT clinch_targets)
install(DIRECTORY include/clinch TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/include/clinch/export.hpp
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/clinch)

# A system that lacked the OpenCL headers gets ours, in a folder where they shadow nobody's.
if(CLINCH_OPENCL_HEADERS_FETCHED)
  set(khronos_dir ${CMAKE_INSTALL_INCLUDEDIR}/clinch/khronos)
  install(DIRECTORY ${CLINCH_OPENCL_HEADERS}/CL DESTINATION ${khronos_dir})
  install(FILES ${CLINCH_OPENCL_HEADERS}/LICENSE DESTINATION ${khronos_dir} OPTIONAL)
  target_include_directories(clinch INTERFACE $<INSTALL_INTERFACE:${khronos_dir}>)
  set(pc_cflags " -I\${includedir}/clinch/khronos")
elseif(NOT CLINCH_OPENCL_HEADERS IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  set(pc_cflags " -I${CLINCH_OPENCL_HEADERS}")
  set(opencl_headers_hint ${CLINCH_OPENCL_HEADERS})
endif()

install(EXPORT clinch_targets NAMESPACE clinch:: FILE clinchTargets.cmake DESTINATION ${package_dir})
configure_file(cmake/clinchConfig.cmake.in package_files/clinchConfig.cmake @ONLY)
# Before 1.0, a new minor version may break programs.
write_basic_package_version_file(package_files/clinchConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES cmake/EmbedKernels.cmake ${PROJECT_BINARY_DIR}/package_files/clinchConfig.cmake
              ${PROJECT_BINARY_DIR}/package_files/clinchConfigVersion.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT BUILD_SHARED_LIBS)
  list(TRANSFORM CMAKE_DL_LIBS PREPEND " -l" OUTPUT_VARIABLE pc_libs)
  string(APPEND pc_libs " -pthread")
endif()
configure_file(cmake/clinch.pc.in package_files/clinch.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package_files/clinch.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(CLINCH_BUILD_TOOL)
  if(BUILD_SHARED_LIBS AND NOT CMAKE_INSTALL_RPATH)
    file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(clinch_tool PROPERTIES
      INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${to_library}")
  endif()
  install(TARGETS clinch_tool)
  install(FILES cli/clinch.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
