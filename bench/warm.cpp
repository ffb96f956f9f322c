// Times Clinch, the C API, opencl.hpp and Boost.Compute in turn on the device that CLINCH_DEVICE
// names, checks each result, and prints a table. An argument keeps the rows that contain it.
#include "common.hpp"

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/container/vector.hpp>

namespace {

namespace bc = boost::compute;
using bench::expect;
using bench::ramp;
using Work = std::function<void()>;

class Race {
public:
    explicit Race(std::string filter) : filter_(std::move(filter)) {
        program_.build();
        fmt::print("Device: {}, {}\n\n| Work | Clinch, µs | C API | opencl.hpp | Boost.Compute | "
                   "opencl.hpp ÷ Clinch | best peer ÷ Clinch |\n"
                   "|---|--:|--:|--:|--:|--:|--:|\n",
                   engine_.device().name(), engine_.device().platform().name());
    }

    void transfers(std::size_t count) {
        const std::size_t bytes = count * sizeof(float);
        const std::string size = bytes < 1024      ? fmt::format("{} B", bytes)
                                 : bytes < 1 << 20 ? fmt::format("{} KiB", bytes >> 10)
                                                   : fmt::format("{} MiB", bytes >> 20);
        if (!wanted("transfer " + size))
            return;
        const auto data = ramp(count);
        std::vector<float> host(count);
        auto ours = engine_.buffer<float>(count);
        cl::Buffer theirs(context_, CL_MEM_READ_WRITE, bytes);
        const auto on_device = [&](int who) { return fetch(who, ours, theirs) == data; };
        const auto on_host = [&](int) {
            return std::exchange(host, std::vector<float>(count)) == data;
        };
        const auto write = [&](cl_mem to) {
            clEnqueueWriteBuffer(queue_(), to, CL_TRUE, 0, bytes, data.data(), 0, nullptr, nullptr);
        };
        const auto read = [&](float* to) {
            clEnqueueReadBuffer(queue_(), theirs(), CL_TRUE, 0, bytes, to, 0, nullptr, nullptr);
        };
        const auto boost_write = [&] {
            boost_queue_.enqueue_write_buffer(bc::buffer(theirs()), 0, bytes, data.data());
        };
        const auto boost_read = [&](float* to) {
            boost_queue_.enqueue_read_buffer(bc::buffer(theirs()), 0, bytes, to);
        };

        row("upload " + size,
            {[&] { ours = engine_.upload(data); },
             [&] {
                 theirs = cl::Buffer(
                     clCreateBuffer(context_(), CL_MEM_READ_WRITE, bytes, nullptr, nullptr));
                 write(theirs());
             },
             [&] {
                 theirs = cl::Buffer(context_, CL_MEM_READ_WRITE, bytes);
                 queue_.enqueueWriteBuffer(theirs, CL_TRUE, 0, bytes, data.data());
             },
             [&] {
                 theirs = cl::Buffer(
                     bc::vector<float>(data.begin(), data.end(), boost_queue_).get_buffer().get(),
                     true);
             }},
            on_device);
        theirs = cl::Buffer(context_, CL_MEM_READ_WRITE, bytes);
        row("write " + size,
            {[&] { ours.write(data); }, [&] { write(theirs()); },
             [&] { queue_.enqueueWriteBuffer(theirs, CL_TRUE, 0, bytes, data.data()); },
             boost_write},
            on_device);
        row("read " + size,
            {[&] { ours.read(host); }, [&] { read(host.data()); },
             [&] { queue_.enqueueReadBuffer(theirs, CL_TRUE, 0, bytes, host.data()); },
             [&] { boost_read(host.data()); }},
            on_host);
        const auto fresh = [&] { return (host = std::vector<float>(count)).data(); };
        row("download " + size,
            {[&] { host = ours.download(); }, [&] { read(fresh()); },
             [&] { queue_.enqueueReadBuffer(theirs, CL_TRUE, 0, bytes, fresh()); },
             [&] { boost_read(fresh()); }},
            on_host);
        if (bytes != 256 << 20)
            return;
        const auto pinned = engine_.pinned<float>(count);
        const cl::Buffer locked(context_, CL_MEM_ALLOC_HOST_PTR, bytes);
        auto* bare =
            static_cast<float*>(queue_.enqueueMapBuffer(locked, CL_TRUE, CL_MAP_WRITE, 0, bytes));
        row("pinned read " + size, {[&] { ours.read(pinned); }, [&] { read(bare); }}, [&](int who) {
            return std::equal(data.begin(), data.end(), who == 0 ? pinned.data() : bare);
        });
        row("pinned write " + size,
            {[&] { ours.write(pinned); },
             [&] { queue_.enqueueWriteBuffer(theirs, CL_TRUE, 0, bytes, bare); }},
            on_device);
        queue_.enqueueUnmapMemObject(locked, bare);
    }

    void on_device(std::size_t count) {
        const std::string size = fmt::format("{} items", count);
        if (!wanted("fill copy map " + size))
            return;
        const std::size_t bytes = count * sizeof(float);
        const auto ours = engine_.buffer<float>(count);
        const auto our_copy = engine_.buffer<float>(count);
        const cl::Buffer theirs(context_, CL_MEM_READ_WRITE, bytes);
        const cl::Buffer their_copy(context_, CL_MEM_READ_WRITE, bytes);
        const std::vector filled(count, 1.5F);
        row("fill " + size,
            {[&] { ours.fill(1.5F); },
             {},
             [&] { queue_.enqueueFillBuffer(theirs, 1.5F, 0, bytes); }},
            [&](int who) { return fetch(who, ours, theirs) == filled; });
        row("copy " + size,
            {[&] { ours.copy_to(our_copy); },
             {},
             [&] { queue_.enqueueCopyBuffer(theirs, their_copy, 0, 0, bytes); }},
            [&](int who) { return fetch(who, our_copy, their_copy) == filled; });
        float seen = 0;
        row("map " + size,
            {[&] { seen = ours.map_read()[count - 1]; },
             {},
             [&] {
                 auto* data = static_cast<float*>(
                     queue_.enqueueMapBuffer(theirs, CL_TRUE, CL_MAP_READ, 0, bytes));
                 seen = data[count - 1];
                 queue_.enqueueUnmapMemObject(theirs, data);
             }},
            [&](int) { return std::exchange(seen, 0.0F) == 1.5F; });
    }

    void temporaries(std::size_t count, const std::string& size) {
        if (!wanted("temporary " + size))
            return;
        const auto set = ours_.kernel("set");
        cl::KernelFunctor<cl::Buffer, float> functor(program_, "set");
        float last = 0;
        const auto theirs = [&] {
            const cl::Buffer temporary(context_, CL_MEM_READ_WRITE, count * sizeof(float));
            functor(cl::EnqueueArgs(queue_, count), temporary, 2);
            queue_.enqueueReadBuffer(temporary, CL_TRUE, (count - 1) * sizeof(float), sizeof last,
                                     &last);
        };
        const auto use = [&](const clinch::Buffer<float>& temporary) {
            set(count, temporary, 2);
            temporary.read({&last, 1}, count - 1);
        };
        const auto right = [&](int) { return std::exchange(last, 0.0F) == 2; };
        row("temporary of " + size + ", zeroed",
            {[&] { use(engine_.buffer<float>(count)); }, {}, theirs}, right);
        row("temporary of " + size + ", uninitialized",
            {[&] { use(engine_.buffer<float>(count, clinch::uninitialized)); }, {}, theirs}, right);
    }

    void saxpy(std::size_t count, const std::string& name, bool wait) {
        if (!wanted(name))
            return;
        auto data = ramp(count);
        const auto x = engine_.upload(data);
        const auto y = engine_.buffer<float>(count);
        const cl::Buffer their_x(queue_, data.begin(), data.end(), false);
        const cl::Buffer their_y(context_, CL_MEM_READ_WRITE, x.size_bytes());
        const auto ours = ours_.kernel("saxpy");
        cl::KernelFunctor<cl::Buffer, cl::Buffer, float, float> functor(program_, "saxpy");
        bc::kernel boost_kernel(bc::program(program_()), "saxpy");
        const bc::buffer boost_x(their_x());
        const bc::buffer boost_y(their_y());
        const cl::Kernel raw(program_, "saxpy");
        float b = 0; // changes with each launch, as in a real loop
        const auto next = [&] { return b = b < 9 ? b + 1 : 0; };
        row(
            name,
            {[&] { ours(count, y, x, 2.0F, next()); },
             [&] {
                 const std::array values{2.0F, next()};
                 clSetKernelArg(raw(), 0, sizeof(cl_mem), &their_y());
                 clSetKernelArg(raw(), 1, sizeof(cl_mem), &their_x());
                 clSetKernelArg(raw(), 2, sizeof(float), values.data());
                 clSetKernelArg(raw(), 3, sizeof(float), &values[1]);
                 clEnqueueNDRangeKernel(queue_(), raw(), 1, nullptr, &count, nullptr, 0, nullptr,
                                        nullptr);
             },
             [&] { functor(cl::EnqueueArgs(queue_, count), their_y, their_x, 2, next()); },
             [&] {
                 boost_kernel.set_args(boost_y, boost_x, 2.0F, next());
                 boost_queue_.enqueue_1d_range_kernel(boost_kernel, 0, count, 0);
             }},
            [&](int who) {
                return std::ranges::equal(fetch(who, y, their_y), data,
                                          [&](float got, float in) { return got == (2 * in) + b; });
            },
            wait);
    }

    // Memory that has crossed queues before, and a queue that stays.
    void beside_a_second_queue() {
        const clinch::Queue second = engine_.new_queue();
        const auto crossed = engine_.buffer<float>(1);
        crossed.on(second).write_async(std::vector{1.0F});
        ours_.kernel("set")(1, crossed, 2);
        saxpy(1024, "launch, 1024 items, in a stream, with a second queue", false);
    }

    void transpose(unsigned side) {
        const std::string name = fmt::format("transpose {}²", side);
        if (!wanted(name))
            return;
        auto data = ramp(std::size_t{side} * side);
        const auto in = engine_.upload(data);
        const auto out = engine_.buffer<float>(data.size());
        const cl::Buffer their_in(queue_, data.begin(), data.end(), true);
        const cl::Buffer their_out(context_, CL_MEM_READ_WRITE, in.size_bytes());
        const auto ours = ours_.kernel("transpose");
        cl::KernelFunctor<cl::Buffer, cl::Buffer, unsigned> functor(program_, "transpose");
        row(name,
            {[&] { ours(clinch::Range(side, side), out, in, side); },
             {},
             [&] {
                 functor(cl::EnqueueArgs(queue_, cl::NDRange(side, side)), their_out, their_in,
                         side);
             }},
            [&](int who) {
                const auto got = fetch(who, out, their_out);
                for (std::size_t i = 0; i < got.size(); i += 7)
                    if (got[i] != data[(i % side * side) + (i / side)])
                        return false;
                return true;
            });
    }

    void objects() {
        if (!wanted("objects"))
            return;
        std::size_t seen = 0;
        const auto right = [&](int) { return std::exchange(seen, 0) != 0; };
        row("a device's property",
            {[&] { seen = engine_.device().info<CL_DEVICE_MAX_COMPUTE_UNITS>(); },
             {},
             [&] { seen = device_.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(); }},
            right, false);
        row("a kernel by name",
            {[&] { seen = ours_.kernel("set").info<CL_KERNEL_NUM_ARGS>(); },
             {},
             [&] { seen = cl::Kernel(program_, "set").getInfo<CL_KERNEL_NUM_ARGS>(); }},
            right, false);
        row("the same build again",
            {[&] { seen = engine_.build(bench::source).kernel_names().size(); },
             {},
             [&] {
                 seen =
                     cl::Program(context_, bench::source, true).getInfo<CL_PROGRAM_NUM_KERNELS>();
             }},
            right, false);
    }

private:
    bool wanted(const std::string& name) const { return name.contains(filter_); }

    std::vector<float> fetch(int who, const clinch::Buffer<float>& ours,
                             const cl::Buffer& theirs) const {
        if (who == 0)
            return ours.download();
        std::vector<float> data(ours.size());
        queue_.enqueueReadBuffer(theirs, CL_TRUE, 0, ours.size_bytes(), data.data());
        return data;
    }

    // Each contender is warmed up and checked. Then they take turns, and the median counts.
    void row(const std::string& name, const std::array<Work, 4>& works,
             const std::function<bool(int)>& right, bool wait = true) {
        constexpr int rounds = 11;
        constexpr double batch_seconds = 0.01;
        const auto time = [&](std::size_t who, int calls) {
            const auto finish = [&] { who == 0 ? engine_.finish() : void(queue_.finish()); };
            return bench::seconds([&] {
                       for (int i = 0; i < calls; ++i) {
                           works[who]();
                           if (wait || i + 1 == calls)
                               finish();
                       }
                   }) /
                   calls;
        };
        const clinch::Kernel tuned = name.starts_with("saxpy")       ? ours_.kernel("saxpy")
                                     : name.starts_with("transpose") ? ours_.kernel("transpose")
                                                                     : clinch::Kernel();
        std::array<int, 4> calls{};
        std::array<std::vector<double>, 4> times;
        for (std::size_t who = 0; who < works.size(); ++who) {
            if (!works[who])
                continue;
            time(who, 2);
            // A kernel that is far shorter than its launch earns its trials slowly.
            for (double spent = 0; who == 0 && tuned && !tuned.tuning().settled && spent < 5;)
                spent += 16 * time(who, 16);
            calls[who] = std::clamp(static_cast<int>(batch_seconds / time(who, 2)), 1, 2000);
            expect(right(static_cast<int>(who)), name);
        }
        for (int round = 0; round < rounds; ++round)
            for (std::size_t who = 0; who < works.size(); ++who)
                if (works[who]) {
                    time(who, 1); // its own data, not the last contender's, is to be in the caches
                    times[who].push_back(time(who, calls[who]) * 1e6);
                }

        const double ours = bench::median(times[0]);
        double best = HUGE_VAL;
        fmt::print("| {} |", name);
        for (std::size_t who = 0; who < works.size(); ++who) {
            const double each = works[who] ? bench::median(times[who]) : HUGE_VAL;
            best = who == 0 ? best : std::min(best, each);
            fmt::print(" {} |", works[who] ? fmt::format("{:.{}f}", each,
                                                         each < 10    ? 2
                                                         : each < 100 ? 1
                                                                      : 0)
                                           : "");
        }
        fmt::print(" {} | {:.2f} |\n",
                   works[2] ? fmt::format("{:.2f}", bench::median(times[2]) / ours) : "",
                   best / ours);
        std::fflush(stdout);
    }

    std::string filter_;
    clinch::Engine engine_;
    clinch::Program ours_ = engine_.build(bench::source);
    cl::Device device_{engine_.device().native(), true};
    cl::Context context_{device_};
    cl::CommandQueue queue_{context_, device_};
    cl::Program program_{context_, bench::source};
    bc::command_queue boost_queue_{queue_()};
};

} // namespace

int main(int argc, char** argv) try {
    Race race(argc > 1 ? argv[1] : "");
    race.saxpy(1, "launch, 1 item, in a stream", false);
    race.saxpy(1024, "launch, 1024 items, in a stream", false);
    race.saxpy(1, "launch, 1 item, and wait", true);
    race.beside_a_second_queue();
    for (const std::size_t count :
         {1009U, 20'011U, 1'000'000U, 1'000'003U, 16'777'216U, 16'777'213U})
        race.saxpy(count, fmt::format("saxpy, {} items", count), true);
    for (const unsigned side : {500U, 3001U, 4096U})
        race.transpose(side);
    race.temporaries(1024, "4 KiB");
    race.temporaries(16 << 20, "64 MiB");
    for (const std::size_t count :
         {1U, 1U << 14, 1U << 18, 5U << 18, 4U << 20, 16U << 20, 64U << 20})
        race.transfers(count);
    for (const std::size_t count : {1U, 10'000'000U})
        race.on_device(count);
    race.objects();
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
