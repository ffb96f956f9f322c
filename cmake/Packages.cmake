# What `cpack` makes: a tarball, and a .deb where Debian's tools are.
set(CPACK_GENERATOR TGZ)
find_program(CLINCH_DPKG_SHLIBDEPS dpkg-shlibdeps)
mark_as_advanced(CLINCH_DPKG_SHLIBDEPS)
if(CLINCH_DPKG_SHLIBDEPS AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_VENDOR "The Clinch maintainers")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION "The library, its headers, its CMake and pkg-config files, and the
clinch command, which lists devices, builds kernels and explains a
broken OpenCL installation.")
set(CPACK_PACKAGE_FILE_NAME clinch-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "/build/" "/\\.cache/")
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ${BUILD_SHARED_LIBS})
# Only recommended: programs start without OpenCL.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1, pocl-opencl-icd | opencl-icd")
if(NOT CLINCH_OPENCL_HEADERS_FETCHED)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS opencl-c-headers)
endif()
include(CPack)
