// The Khronos headers, included so that the user's own may come before or after them.
#pragma once

#if defined(CL_TARGET_OPENCL_VERSION)
#if CL_TARGET_OPENCL_VERSION < 120
#error "Clinch needs CL_TARGET_OPENCL_VERSION 120 or later"
#endif
#include <CL/cl.h>
#include <CL/cl_ext.h>
#else
// Declare everything and deprecate nothing, then leave the choice of version to whoever follows.
#pragma push_macro("CL_USE_DEPRECATED_OPENCL_1_1_APIS")
#pragma push_macro("CL_USE_DEPRECATED_OPENCL_1_2_APIS")
#pragma push_macro("CL_USE_DEPRECATED_OPENCL_2_2_APIS")
#undef CL_USE_DEPRECATED_OPENCL_1_1_APIS
#undef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#undef CL_USE_DEPRECATED_OPENCL_2_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#undef CL_TARGET_OPENCL_VERSION
#pragma pop_macro("CL_USE_DEPRECATED_OPENCL_1_1_APIS")
#pragma pop_macro("CL_USE_DEPRECATED_OPENCL_1_2_APIS")
#pragma pop_macro("CL_USE_DEPRECATED_OPENCL_2_2_APIS")
#endif
