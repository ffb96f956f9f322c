#include "fft.hpp"

#define VKFFT_BACKEND 3 // OpenCL
#include <vkFFT.h>

namespace {

void require(VkFFTResult result) {
    if (result != VKFFT_SUCCESS)
        throw std::runtime_error("VkFFT failed with code " + std::to_string(result));
}

// VkFFT keeps the addresses of the handles.
struct Plan {
    Plan(const clinch::Queue& queue, std::size_t width, std::size_t height)
        : platform(queue.device().platform().native()), device(queue.device().native()),
          context(queue.context().native()) {
        VkFFTConfiguration settings{};
        settings.FFTdim = 2;
        settings.size[0] = width;
        settings.size[1] = height;
        settings.normalize = 1;
        settings.platform = &platform;
        settings.device = &device;
        settings.context = &context;
        require(initializeVkFFT(&application, settings));
    }
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;
    ~Plan() { deleteVkFFT(&application); }

    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    VkFFTApplication application{};
};

} // namespace

Fft::Fft(const clinch::Queue& queue, std::size_t width, std::size_t height) {
    run_ = [queue, plan = std::make_shared<Plan>(queue, width, height)](const Values& values,
                                                                        bool inverse) {
        enqueue_foreign(queue, "FFT", {writes(values)}, [&](clinch::Foreign& raw) {
            VkFFTLaunchParams launch{};
            launch.commandQueue = &raw.queue;
            launch.buffer = &raw[values];
            require(VkFFTAppend(&plan->application, inverse ? 1 : -1, &launch));
        });
    };
}
