// A hologram of a point cloud, and its image: structs shared with the kernel, the process-wide
// engine, double precision where the device has it, and another library's FFT.
#include "common/command.hpp"
#include "common/work.hpp"
#include "hologram_kernels.hpp"
#include "reconstruct.hpp"

#include <fmt/format.h>
#include <png.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace {

constexpr double turn = 2 * std::numbers::pi;

struct Settings {
    std::string output = "hologram.png", image;
    std::uint64_t width = 1920, height = 1080, points = 200;
    bool single = false, check = false;
};

// A trefoil knot, far enough away that its finest fringes are wider than two pixels.
std::vector<Point> knot(std::size_t count) {
    const auto length = [](double mm) { return static_cast<float>(mm * millimetre); };
    std::mt19937 random(1);
    std::vector<Point> points;
    for (std::size_t i = 0; i < count; ++i) {
        const double t = turn * static_cast<double>(i) / static_cast<double>(count);
        points.push_back(
            {{{length(std::sin(t) + 2 * std::sin(2 * t)), length(std::cos(t) - 2 * std::cos(2 * t)),
               length(400 - 20 * std::sin(3 * t))}},
             1 / static_cast<float>(count),
             std::uniform_real_distribution<float>()(random)});
    }
    return points;
}

template <class Real>
std::vector<double> interfere(const std::vector<Point>& points, const Settings& settings) {
    const auto engine = clinch::Engine::shared();
    const auto options = clinch::BuildOptions()
                             .declare<Point>()
                             .type<Real>("REAL")
                             .define("PITCH", static_cast<Real>(pitch))
                             .define("WIDTH", static_cast<int>(settings.width))
                             .define("HEIGHT", static_cast<int>(settings.height));
    const auto field = engine.buffer<Real>(settings.width * settings.height, clinch::uninitialized);
    const auto kernel = engine.build(hologram_kernels.source("hologram.cl"), options)
                            .kernel("interfere")
                            .bind(field, engine.upload(points), points.size());

    constexpr std::uint64_t band = 120;
    example::Progress progress("computing", settings.height);
    example::Milliseconds time{};
    for (std::uint64_t top = 0; top < settings.height; top += band) {
        const auto rows = std::min(band, settings.height - top);
        time += kernel.enqueue(clinch::Range(settings.width, rows).offset(0, top)).duration();
        progress.reached(top + rows);
    }
    fmt::print(stderr, "kernel time: {:.3f} ms in {}\n", time.count(), clinch::type_name<Real>());
    const auto values = field.download();
    return {values.begin(), values.end()};
}

void check(const std::vector<double>& field, const std::vector<Point>& points,
           const Settings& settings, double tolerance) {
    const auto place = [](std::size_t index, std::size_t size) {
        const std::size_t middle = size / 2;
        return (static_cast<double>(index) - static_cast<double>(middle)) * pitch;
    };
    std::vector<double> errors(field.size());
    example::parallel_for("checking", field.size(), [&](std::size_t i) {
        double sum = 0;
        for (const auto& point : points) {
            const double x = place(i % settings.width, settings.width) - point.position.s[0];
            const double y = place(i / settings.width, settings.height) - point.position.s[1];
            const double z = point.position.s[2], path = std::sqrt(x * x + y * y + z * z) - z;
            sum += point.amplitude * std::cos(turn * (path + point.phase));
        }
        errors[i] = std::abs(field[i] - sum);
    });
    for (std::size_t i = 0; i < errors.size(); ++i)
        if (!(errors[i] <= tolerance))
            throw std::runtime_error(fmt::format("pixel ({}, {}) is {:.1e} off the host's",
                                                 i % settings.width, i / settings.width,
                                                 errors[i]));
    fmt::print(stderr, "check: all {} pixels are within {:.1e} of the host's\n", errors.size(),
               std::ranges::max(errors));
}

void save(const Picture& picture, const std::string& file) {
    const auto& field = picture.pixels;
    const auto [darkest, brightest] = std::ranges::minmax(field);
    const double scale = brightest > darkest ? 255 / (brightest - darkest) : 0;
    std::vector<png_byte> pixels(field.size());
    for (std::size_t i = 0; i < field.size(); ++i)
        pixels[i] = static_cast<png_byte>(std::lround((field[i] - darkest) * scale));

    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = static_cast<png_uint_32>(picture.width);
    image.height = static_cast<png_uint_32>(picture.height);
    image.format = PNG_FORMAT_GRAY;
    if (png_image_write_to_file(&image, file.c_str(), 0, pixels.data(), 0, nullptr) == 0)
        throw std::runtime_error("cannot write " + file + ": " + image.message);
    fmt::print("{}: {} x {} pixels\n", file, picture.width, picture.height);
}

void run(const Settings& settings) {
    const auto device = clinch::Engine::shared().device();
    fmt::print(stderr, "device: {}\n", to_string(device));
    const auto points = knot(settings.points);
    const bool precise = device.has_fp64() && !settings.single;
    const Picture hologram{settings.width, settings.height,
                           precise ? interfere<double>(points, settings)
                                   : interfere<float>(points, settings)};
    if (settings.check)
        check(hologram.pixels, points, settings, precise ? 1e-8 : 1e-2);
    save(hologram, settings.output);
    if (settings.image.empty())
        return;
    const auto [nearest, farthest] =
        std::ranges::minmax(points, {}, [](const Point& point) { return point.position.s[2]; });
    const Picture image = reconstruct(hologram, nearest.position.s[2], farthest.position.s[2]);
    if (settings.check)
        check_spots(image, points);
    save(image, settings.image);
}

} // namespace

int main(int argc, char** argv) {
    Settings settings;
    example::Command command("hologram", "Saves a hologram of a knot of points as a PNG. "
                                         "CLINCH_DEVICE chooses the device.");
    command.text("output", settings.output, "The file to write");
    command.text("--image", settings.image, "Reconstruct the knot from the hologram, to this PNG");
    command.number("--width", settings.width, 1, 8192, "In pixels");
    command.number("--height", settings.height, 1, 8192, "In pixels");
    command.number("--points", settings.points, 1, 1'000'000, "Points in the cloud");
    command.flag("--float", settings.single, "Single precision, even if the device has double");
    command.flag("--check", settings.check,
                 "Compare every pixel with the host's, and find the image's points");
    return command.run(argc, argv, [&] { run(settings); });
}
