#include "reconstruct.hpp"

#include "common/work.hpp"
#include "fft.hpp"
#include "hologram_kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

Picture reconstruct(const Picture& hologram, double nearest, double farthest) {
    const auto engine = clinch::Engine::shared();
    const Fft fft(engine.queue(), hologram.width, hologram.height);
    const auto program = engine.build(hologram_kernels.source("reconstruct.cl"));
    const auto spectrum = engine.upload(
        std::vector<std::complex<float>>(hologram.pixels.begin(), hologram.pixels.end()));
    const auto wave = engine.buffer<std::complex<float>>(spectrum.size());
    const auto image = engine.buffer<float>(spectrum.size());

    // The larger the hologram, the shallower its focus.
    const double side = static_cast<double>(std::max(hologram.width, hologram.height)) * pitch;
    const auto planes =
        1 + static_cast<std::size_t>((farthest - nearest) / 2 * std::pow(side / nearest, 2));
    example::Progress progress("reconstructing", planes);
    fft.forward(spectrum);
    for (std::size_t plane = 0; plane < planes; ++plane) {
        const double depth = std::lerp(
            nearest, farthest, (static_cast<double>(plane) + 0.5) / static_cast<double>(planes));
        program.kernel("propagate")(clinch::Range(hologram.width, hologram.height), wave, spectrum,
                                    depth, pitch);
        fft.inverse(wave);
        program.kernel("keep_brightest").enqueue(image.size(), image, wave).wait();
        progress.reached(plane + 1);
    }
    const auto pixels = image.download();
    return {hologram.width, hologram.height, {pixels.begin(), pixels.end()}};
}

void check_spots(const Picture& image, const std::vector<Point>& points) {
    // All points' light, out of focus, lies under each spot.
    double haze = 0;
    for (const Point& point : points)
        haze += point.amplitude * point.amplitude / 2;
    haze = 3 * std::sqrt(haze);
    const auto place = [](float position, std::size_t size) {
        return std::lround(position / pitch) + static_cast<long>(size / 2);
    };
    std::size_t count = 0;
    for (const Point& point : points) {
        const long x = place(point.position.s[0], image.width);
        const long y = place(point.position.s[1], image.height);
        if (x < 0 || y < 0 || std::cmp_greater_equal(x, image.width) ||
            std::cmp_greater_equal(y, image.height))
            continue;
        // Half of the recorded wave comes to a focus, from the whole area.
        const double wanted = point.amplitude / 2 * static_cast<double>(image.pixels.size()) *
                              pitch * pitch / point.position.s[2];
        const double got =
            image.pixels[(static_cast<std::size_t>(y) * image.width) + static_cast<std::size_t>(x)];
        if (!(got <= wanted + haze && got >= (0.6 * wanted) - haze))
            throw std::runtime_error(
                fmt::format("the spot at ({}, {}) has amplitude {:.3g}, and should have {:.3g}", x,
                            y, got, wanted));
        ++count;
    }
    fmt::print(stderr, "check: all {} points in the frame have their spots\n", count);
}
