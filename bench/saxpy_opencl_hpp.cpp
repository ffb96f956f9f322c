// The README's first program, written with opencl.hpp, for comparing compile times.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

int main() {
    const cl::Context context(CL_DEVICE_TYPE_DEFAULT);
    cl::CommandQueue queue(context);
    const cl::Program program(context, R"(
        kernel void saxpy(global float* y, global const float* x, float a) {
            size_t i = get_global_id(0);
            y[i] += a * x[i];
        })",
                              true);
    cl::KernelFunctor<cl::Buffer, cl::Buffer, float> saxpy(program, "saxpy");

    std::vector<float> x(1'000'003, 1.0F), y(x.size(), 2.0F);
    const cl::Buffer dx(queue, x.begin(), x.end(), true), dy(queue, y.begin(), y.end(), false);
    saxpy(cl::EnqueueArgs(queue, x.size()), dy, dx, 3.0F);
    cl::copy(queue, dy, y.begin(), y.end());
}
