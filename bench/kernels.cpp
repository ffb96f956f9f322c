// Other people's kernels, unchanged: Clinch once it has settled, against the C API with the groups
// that their authors chose.
//
//     bench_kernels FOLDER [open|grouped|both] [PART OF A NAME]...
//
// FOLDER holds checkouts of sgrauerg/polybenchGpu as polybench/ and of Rodinia 3.1 as rodinia/.
#include "common.hpp"
#include "suites.hpp"

#include <cmath>
#include <map>
#include <random>
#include <sstream>

namespace {

using namespace bench;
using clinch::AddressSpace;

std::vector<double> numbers_in(const char* text, std::size_t size, std::size_t launch = 0) {
    const auto n = static_cast<double>(size);
    std::vector<double> numbers;
    std::istringstream in(text);
    for (std::string word; in >> word;)
        numbers.push_back(word == "n"   ? n
                          : word == "N" ? n * n
                          : word == "i" ? static_cast<double>(1 + (launch % 15))
                                        : std::stod(word));
    return numbers;
}

std::array<std::size_t, 2> sides_in(const char* text, std::size_t n) {
    const auto sides = numbers_in(text, n);
    return {static_cast<std::size_t>(sides[0]),
            sides.size() > 1 ? static_cast<std::size_t>(sides[1]) : 1};
}

// One kernel with its arguments, for Clinch and for the C API. They share the buffers and the
// queue, but each has a program of its own.
class Subject {
public:
    Subject(const clinch::Engine& engine, const std::filesystem::path& folder, const Row& row,
            bool grouped)
        : engine_(engine), row_(row),
          n_(engine.device().kind() >= clinch::DeviceKind::cpu ? row.n / 2 : row.n),
          size_(sides_in(row.range, n_)), group_(sides_in(row.group, n_)),
          dimensions_(static_cast<cl_uint>(numbers_in(row.range, n_).size())), range_(size_[0]) {
        const clinch::Source text = *row.file != 0
                                        ? clinch::Source::file(folder / row.suite / row.file)
                                        : clinch::Source(byte_kernels);
        const std::string flags =
            row.flags + (std::string_view(row.flags).ends_with('=') ? std::to_string(n_) : "");
        // Each row learns alone.
        const auto options = clinch::BuildOptions().flag(flags).define_string(
            "ROW", fmt::format("{} {}", row.kernel, grouped));
        ours = engine.build(text, options).kernel(row.kernel);
        const cl::Context context(engine.context().native(), true);
        const cl::Program program(context, text.text());
        program.build((flags + " -w").c_str());
        theirs_ = cl::Kernel(program, row.kernel);
        queue_ = cl::CommandQueue(context, cl::Device(engine.device().native(), true));
        range_ = dimensions_ == 1 ? clinch::Range(size_[0]) : clinch::Range(size_[0], size_[1]);
        if (grouped)
            range_ =
                dimensions_ == 1 ? range_.local(group_[0]) : range_.local(group_[0], group_[1]);
        make_arguments();
    }

    // The host's seconds for each of so many launches, from the same data.
    double time(bool of_clinch, std::size_t launches) {
        for (const auto& [buffer, contents] : buffers_)
            contents.copy_to(buffer);
        engine_.finish();
        return seconds([&] {
                   for (std::size_t i = 0; i < launches; ++i)
                       of_clinch ? ours(range_, arguments_[i % arguments_.size()])
                                 : launch_raw(i, queue_, nullptr);
                   of_clinch ? engine_.finish() : static_cast<void>(queue_.finish());
               }) /
               static_cast<double>(launches);
    }

    // The device's seconds for a launch.
    double device_time(bool of_clinch) {
        if (of_clinch)
            return 1e-9 *
                   static_cast<double>(ours.enqueue(range_, arguments_[0]).duration().count());
        if (timing_queue_() == nullptr)
            timing_queue_ =
                cl::CommandQueue(queue_.getInfo<CL_QUEUE_CONTEXT>(),
                                 queue_.getInfo<CL_QUEUE_DEVICE>(), CL_QUEUE_PROFILING_ENABLE);
        cl::Event event;
        launch_raw(0, timing_queue_, &event());
        event.wait();
        return 1e-9 * static_cast<double>(event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                          event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
    }

    bool gives_the_same_bytes() {
        const auto result = [&](bool of_clinch) {
            time(of_clinch, 1);
            std::vector<std::vector<std::byte>> all;
            all.reserve(buffers_.size());
            for (const auto& each : buffers_)
                all.push_back(each.first.download());
            return all;
        };
        return result(true) == result(false);
    }

    clinch::Kernel ours;

private:
    void make_buffer(const clinch::KernelParameter& parameter, cl_uint index) {
        const std::size_t count = n_ * static_cast<std::size_t>(numbers_in(row_.elements, n_)[0]);
        const bool is_vector =
            fmt::format(" {} ", row_.vectors).find(' ' + parameter.name + ' ') != std::string::npos;
        std::vector<float> numbers((is_vector ? n_ : count) / (parameter.size == 1 ? 4 : 1));
        for (float& number : numbers)
            number = parameter.type == "int"
                         ? std::bit_cast<float>(static_cast<int>(random_() % 10))
                         : 0.5F + (static_cast<float>(random_() % 100'000) / 1e5F);
        const auto contents = engine_.upload(numbers).as<std::byte>();
        const auto& buffer =
            buffers_.emplace_back(engine_.buffer<std::byte>(contents.size()), contents).first;
        cl_mem raw = buffer.native();
        theirs_.setArg(index, sizeof(cl_mem), static_cast<const void*>(&raw));
    }

    void make_arguments() {
        const auto parameters = ours.parameters();
        const bool counts = std::string_view(row_.numbers).find('i') != std::string_view::npos;
        for (std::size_t launch = 0; launch < (counts ? 15 : 1); ++launch) {
            const auto numbers = numbers_in(row_.numbers, n_, launch);
            clinch::Arguments& arguments = arguments_.emplace_back();
            auto& changing = changing_.emplace_back();
            std::size_t next_number = 0, next_buffer = 0;
            for (cl_uint i = 0; i < parameters.size(); ++i) {
                const auto pass = [&]<class T>(T value) {
                    arguments.emplace_back(value);
                    if (launch == 0)
                        theirs_.setArg(i, value);
                    if constexpr (std::is_same_v<T, int>)
                        if (numbers_in(row_.numbers, n_, launch + 1)[next_number - 1] != value)
                            changing.emplace_back(i, value);
                };
                if (parameters[i].address_space == AddressSpace::local) {
                    const auto bytes = static_cast<std::size_t>(numbers.at(next_number++));
                    arguments.emplace_back(clinch::local<std::byte>(bytes));
                    theirs_.setArg(i, cl::Local(bytes));
                } else if (parameters[i].address_space != AddressSpace::value) {
                    if (launch == 0)
                        make_buffer(parameters[i], i);
                    arguments.emplace_back(buffers_[next_buffer++].first);
                } else if (const double number = numbers.at(next_number++);
                           parameters[i].type == "float") {
                    pass(static_cast<float>(number));
                } else if (parameters[i].size == 1) {
                    pass(static_cast<cl_uchar>(number));
                } else {
                    pass(static_cast<int>(number));
                }
            }
        }
    }

    // Only the arguments that change are set again.
    void launch_raw(std::size_t launch, const cl::CommandQueue& queue, cl_event* event) {
        for (const auto& [index, value] : changing_[launch % changing_.size()])
            clSetKernelArg(theirs_(), index, sizeof value, &value);
        expect(clEnqueueNDRangeKernel(queue(), theirs_(), dimensions_, nullptr, size_.data(),
                                      group_.data(), 0, nullptr, event) == CL_SUCCESS,
               "the C API's launch");
    }

    clinch::Engine engine_;
    Row row_;
    std::size_t n_;
    std::array<std::size_t, 2> size_, group_;
    cl_uint dimensions_;
    clinch::Range range_;
    cl::Kernel theirs_;
    cl::CommandQueue queue_, timing_queue_;
    std::minstd_rand random_;
    std::vector<std::pair<clinch::Buffer<std::byte>, clinch::Buffer<std::byte>>>
        buffers_; // and their first contents
    std::vector<clinch::Arguments> arguments_;
    std::vector<std::vector<std::pair<cl_uint, int>>> changing_;
};

struct Gains {
    double host, device;
    double early; // on the host, before it has settled
};

Gains measure(Subject& subject, const Row& row, bool grouped) {
    constexpr double batch_time = 0.004, patience = 30;
    constexpr int rounds = 11;
    subject.time(false, 1);
    const auto launches =
        static_cast<std::size_t>(std::clamp(batch_time / subject.time(false, 2), 1.0, 400.0));
    // What a program sees that ends within a second.
    double settling = 0, early_ours = 0, early_theirs = 0;
    while (settling < 1)
        settling += seconds([&] {
            early_theirs += subject.time(false, launches);
            early_ours += subject.time(true, launches);
        });
    while (!subject.ours.tuning().settled && settling < patience)
        settling += seconds([&] { subject.time(true, launches); });

    std::array<std::vector<double>, 2> host, device;
    for (int round = 0; round < rounds; ++round)
        for (const bool of_clinch : {false, true}) {
            host.at(of_clinch ? 1 : 0).push_back(subject.time(of_clinch, launches));
            device.at(of_clinch ? 1 : 0).push_back(subject.device_time(of_clinch));
        }
    const Gains gains{median(host[0]) / median(host[1]), median(device[0]) / median(device[1]),
                      early_theirs / early_ours};
    const clinch::Tuning tuning = subject.ours.tuning();
    const std::string_view file = row.file;
    fmt::print("| {} {} | {} | {:.1f} | {:.2f} | {:.2f} | {:.2f} | {:.1f}{} | {} | {} |\n",
               file.substr(0, file.find('/')), row.kernel, grouped ? "given" : "open",
               1e6 * median(host[0]), gains.host, gains.device, gains.early, settling,
               settling < patience ? "" : "+", subject.gives_the_same_bytes() ? "same" : "DIFFER",
               tuning.variant == "as written" ? tuning.reason : tuning.variant);
    std::fflush(stdout);
    return gains;
}

void summarise(const std::map<std::string, std::vector<Gains>>& all) {
    fmt::print("\n| Kernels: geometric mean (least) | Count | Host | Device | First second "
               "|\n|---|--:|--:|--:|--:|\n");
    for (const auto& [name, gains] : all) {
        fmt::print("| {} | {} |", name, gains.size());
        for (const auto member : {&Gains::host, &Gains::device, &Gains::early}) {
            double mean = 1;
            for (const Gains& each : gains)
                mean *= std::pow(each.*member, 1 / static_cast<double>(gains.size()));
            fmt::print(" {:.2f} ({:.2f}) |", mean, std::ranges::min(gains, {}, member).*member);
        }
        fmt::print("\n");
    }
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.empty()) {
        fmt::print(stderr, "usage: bench_kernels FOLDER [open|grouped|both] [PART OF A NAME]...\n");
        return 2;
    }
    const std::string mode = words.size() > 1 ? words[1] : "both";
    const clinch::Engine engine;
    fmt::print("{}\n\n| Kernel | Group | C API, µs | Gain, host | Gain, device | First second | "
               "Settled after, s | Bytes | Variant |\n"
               "|---|---|--:|--:|--:|--:|--:|---|---|\n",
               to_string(engine.device()));
    std::map<std::string, std::vector<Gains>> all;
    for (const Row& row : rows) {
        const std::string name = fmt::format("{}/{}/{}", row.suite, row.file, row.kernel);
        const auto is_named = [&](const std::string& part) { return name.contains(part); };
        if (words.size() > 2 && std::none_of(words.begin() + 2, words.end(), is_named))
            continue;
        for (const bool grouped : {false, true}) {
            // Rodinia's programs depend on their groups.
            if (mode == (grouped ? "open" : "grouped") || (!grouped && row.suite == rodinia))
                continue;
            Subject subject(engine, words[0], row, grouped);
            all[fmt::format("{}, {}", *row.suite != 0 ? row.suite : "bytes",
                            grouped ? "their groups" : "no group")]
                .push_back(measure(subject, row, grouped));
        }
    }
    summarise(all);
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
