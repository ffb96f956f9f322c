// The user's own headers first, at the oldest version.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <clinch/clinch.hpp>

#ifdef REFUSED
struct OwnCopy {
    OwnCopy() = default;
    OwnCopy(const OwnCopy& /*other*/) {}
};
struct Scopes {
    int inner, local;
};
#endif

void use_with_old_headers(const clinch::Engine& engine, const clinch::Kernel& kernel) {
    kernel(engine.device().info<CL_DEVICE_MAX_COMPUTE_UNITS>(), engine.buffer<int>(1));
#ifdef REFUSED
    REFUSED;
#endif
}
