// Reduces the colours of a PNG by k-means, with no kernel of its own.
#include "common/command.hpp"

#include <clinch/algorithm.hpp>

#include <fmt/format.h>
#include <png.h>

namespace {

using clinch::Buffer;
using clinch::cast;
using clinch::indices;
using Pixels = Buffer<cl_uchar4>;
using Centres = Buffer<cl_float4>;

// For each pixel, the square of its distance to the nearest centre, and which that is.
auto nearest(const Pixels& pixels, const Centres& centres) {
    const auto k = static_cast<cl_uint>(centres.size());
    const auto pair = indices(pixels.size() * k);
    const auto apart = cast<cl_float4>(gather(pixels, pair / k)) - gather(centres, pair % k);
    return reduce_rows(argmin_of(inner(apart, apart)), k);
}

Pixels reduce_colours(const Pixels& pixels, std::size_t k, std::size_t rounds) {
    using Nearest = clinch::Extreme<float>;
    // Each centre starts at the pixel that is furthest from those before it.
    const Centres centres(pixels.queue(), k);
    const Buffer<float> gaps(pixels.queue(), pixels.size());
    gaps.fill(1e9F);
    for (std::size_t i = 0; i < k; ++i) {
        const auto centre = centres.slice(i, 1);
        assign(centre, gather(pixels, member(eval(argmax_of(gaps)), &Nearest::index)));
        assign(gaps, min(gaps, member(nearest(pixels, centre), &Nearest::value)));
    }
    const auto labels = [&] { return member(nearest(pixels, centres), &Nearest::index); };
    for (std::size_t round = 0; round < rounds; ++round) {
        const auto keys = eval(cast<cl_uchar>(labels()));
        const auto sizes = histogram(keys, k);
        const auto colours = eval(pixels);
        sort_by_key(keys, colours);
        const auto [found, sums] = reduce_by_key(keys, cast<cl_float4>(colours));
        scatter(sums / gather(sizes, found), found, centres);
    }
    return eval(cast<cl_uchar4>(rint(gather(centres, labels()))));
}

} // namespace

int main(int argc, char** argv) {
    std::string input, output = "palette.png";
    std::uint64_t colours = 16, rounds = 10;
    example::Command command("palette", "Reduces the colours of a PNG by k-means. "
                                        "CLINCH_DEVICE chooses the device.");
    command.text("input", input, "The PNG to read");
    command.text("output", output, "The PNG to write");
    command.number("--colours", colours, 1, 256, "How many to keep");
    command.number("--rounds", rounds, 0, 1'000, "Of k-means");
    return command.run(argc, argv, [&] {
        if (input.empty())
            throw example::UsageError("name a PNG to read");
        png_image image{};
        image.version = PNG_IMAGE_VERSION;
        const auto check = [&](int result, const char* verb, const std::string& file) {
            if (result == 0)
                throw std::runtime_error(
                    fmt::format("cannot {} {}: {}", verb, file, image.message));
        };
        check(png_image_begin_read_from_file(&image, input.c_str()), "read", input);
        image.format = PNG_FORMAT_RGBA;
        const std::size_t count = std::size_t{image.width} * image.height;
        if (count > clinch::algorithm_limit / colours) {
            png_image_free(&image);
            throw std::runtime_error(fmt::format("{} has {} pixels; with {} colours the most is {}",
                                                 input, count, colours,
                                                 clinch::algorithm_limit / colours));
        }
        std::vector<cl_uchar4> pixels(count);
        check(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr), "read", input);
        reduce_colours(clinch::Engine::shared().upload(pixels), colours, rounds).read(pixels);
        check(png_image_write_to_file(&image, output.c_str(), 0, pixels.data(), 0, nullptr),
              "write", output);
        fmt::print("{}: {} x {} pixels, at most {} colours\n", output, image.width, image.height,
                   colours);
    });
}
