// Prints what the loader tried, and the name of the first platform if a library was loaded.
#include <clinch/driver/api.hpp>

#include <array>
#include <cstdio>

int main() {
    std::puts(clinch::driver_status().message.c_str());
    if (clinch::driver_status().state != clinch::DriverState::loaded)
        return 1;
    cl_platform_id platform = nullptr;
    std::array<char, 64> name{};
    clinch::check(clinch::api().clGetPlatformIDs(1, &platform, nullptr), "listing");
    clinch::check(clinch::api().clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(),
                                                  name.data(), nullptr),
                  "naming");
    std::printf("platform %s\n", name.data());
}
