#include "fft.hpp"

Fft::Fft(const clinch::Queue& /*queue*/, std::size_t /*width*/, std::size_t /*height*/) {
    throw std::runtime_error("this build cannot reconstruct: it needs vkFFT.h and libOpenCL");
}
