// Two-dimensional Fourier transforms of a buffer, in place, by another library.
#pragma once

#include <clinch/clinch.hpp>

#include <complex>

class Fft {
public:
    using Values = clinch::Buffer<std::complex<float>>;

    // Throws if the example was built without that library, or if it cannot serve the device.
    Fft(const clinch::Queue& queue, std::size_t width, std::size_t height);

    void forward(const Values& values) const { run_(values, false); }
    // Undoes `forward`.
    void inverse(const Values& values) const { run_(values, true); }

private:
    std::function<void(const Values&, bool inverse)> run_;
};
