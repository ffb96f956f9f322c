// Times ways of using Clinch beside the best way to do the same work, with Clinch or the C API, on
// the device that CLINCH_DEVICE names. An argument keeps the rows that contain it.
#include "common.hpp"

#include <random>
#include <thread>

namespace {

using bench::expect;
using bench::ramp;
using clinch::lend;
using Work = std::function<void()>;

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t large = 128 * mebibyte / sizeof(float);

constexpr const char* source = R"(
kernel void bump(global float* v) { v[get_global_id(0)] += 1; }
kernel void bump_at(global float* v, ulong first) { v[first + get_global_id(0)] += 1; }
kernel void set(global float* v) { v[get_global_id(0)] = 2; })";

struct Way {
    Work work;
    Work before = {}; // each call, and not timed
};

class Duels {
public:
    explicit Duels(std::string filter) : filter_(std::move(filter)) {
        fmt::print("Device: {}, {}\n\n| Work | Against | µs | Against, µs | Share of its speed |\n"
                   "|---|---|--:|--:|--:|\n",
                   engine_.device().name(), engine_.device().platform().name());
    }

    void temporaries() {
        constexpr std::size_t least = 16 * mebibyte / sizeof(float), most = least / 4 * 5;
        const auto set = ours_.kernel("set");
        const auto reused = engine_.buffer<float>(most);
        const auto sizes = [random = std::mt19937(1)]() mutable {
            return (least + (random() % (most - least))) / 256 * 256;
        };
        const auto use = [&](const clinch::Buffer<float>& buffer, std::size_t count) {
            set(clinch::Range(count).local(256), buffer);
            float last = 0;
            buffer.read({&last, 1}, count - 1);
            expect(last == 2, "a temporary");
        };
        auto mine = sizes, theirs = sizes;
        row("temporaries of 16 to 20 MiB", "one buffer", {[&] {
                const std::size_t count = mine();
                use(engine_.buffer<float>(count, clinch::uninitialized), count);
            }},
            {[&] { use(reused, theirs()); }});
        row("zeroed temporaries of 16 to 20 MiB", "one buffer, filled", {[&] {
                const std::size_t count = mine();
                use(engine_.buffer<float>(count), count);
            }},
            {[&] {
                const std::size_t count = theirs();
                reused.slice(0, count).fill(0);
                use(reused, count);
            }});
    }

    void runs(std::size_t count, const std::string& size) {
        const auto data = ramp(count);
        auto host = data, moved = data;
        const auto buffer = engine_.upload(data);
        const Way write{[&] { buffer.write(data); }}, read{[&] { buffer.read(host); }};
        const Way download{[&] { moved = buffer.download(); }};
        const cl::Buffer raw(context_, CL_MEM_READ_WRITE, buffer.size_bytes());
        row("write " + size, "C API", write, {[&] {
                queue_.enqueueWriteBuffer(raw, CL_TRUE, 0, buffer.size_bytes(), data.data());
            }});
        row("read " + size, "C API", read,
            {[&] { queue_.enqueueReadBuffer(raw, CL_TRUE, 0, buffer.size_bytes(), host.data()); }});
        row("write_async of a vector, " + size, "write",
            {[&] { buffer.write_async(std::move(moved)).wait(); }, [&] { moved = data; }},
            {[&] { buffer.write(moved); }, [&] { moved = std::vector(data); }});
        row("write_async of a loan, " + size, "write",
            {[&] { buffer.write_async(lend(data)).wait(); }}, write);
        row("read_async of a loan, " + size, "read",
            {[&] { buffer.read_async(lend(host)).wait(); }}, read);
        row("download_async " + size, "download", {[&] { moved = buffer.download_async().get(); }},
            download);
        row("download " + size, "read", download, read);
        row("download_pinned " + size, "read", {[&] {
                expect(buffer.download_pinned()[count - 1] == data.back(), "download_pinned");
            }},
            read);
        const auto there = clinch::Engine(engine_.device()).buffer<float>(count);
        row("copy to another context, " + size, "read and write", {[&] { buffer.copy_to(there); }},
            {[&] {
                buffer.read(host);
                there.write(host);
            }});
        row("map and change, " + size, "C API", {[&] { buffer.map()[0] = 0; }}, {[&] {
                void* mapped = queue_.enqueueMapBuffer(raw, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                       buffer.size_bytes());
                *static_cast<float*>(mapped) = 0;
                queue_.enqueueUnmapMemObject(raw, mapped);
            }});
        expect(buffer.download() == data && host == data, "transfers of " + size);
    }

    void boxes() {
        const auto data = ramp(large);
        auto host = data;
        const auto buffer = engine_.upload(data);
        const Way write{[&] { buffer.write(data); }}, read{[&] { buffer.read(host); }};
        constexpr std::size_t width = 8192;
        const clinch::Extent layout{width + 32, large / width};
        const clinch::Region region{{16, 0}, {width, layout.height}};
        const auto grid = engine_.buffer<float>(layout.width * layout.height);
        grid.write_rect(data, region, layout);
        row("write_rect 128 MiB", "write", {[&] { grid.write_rect(data, region, layout); }}, write);
        row("read_rect 128 MiB", "read", {[&] { grid.read_rect(host, region, layout); }}, read);
        if (!engine_.device().has_images())
            return;
        const auto image = engine_.image(clinch::ImageKind::image2d, {width / 4, layout.height},
                                         {CL_RGBA, CL_FLOAT});
        image.write(data);
        row("image write 128 MiB", "write", {[&] { image.write(data); }}, write);
        row("image read 128 MiB", "read", {[&] { image.read(host); }}, read);
        expect(host == data && image.download<float>() == data, "boxes");
    }

    void small_commands() {
        const auto bump = ours_.kernel("bump");
        const auto buffer = engine_.buffer<float>(1024);
        const cl::Buffer raw(context_, CL_MEM_READ_WRITE, buffer.size_bytes());
        cl::Kernel kernel(program_, "bump");
        const auto launch = [&](const cl::CommandQueue& queue, const cl::Buffer& on,
                                cl::Event* event = nullptr,
                                const std::vector<cl::Event>* after = nullptr) {
            kernel.setArg(0, on);
            queue.enqueueNDRangeKernel(kernel, {}, 256, {}, after, event);
        };
        const auto data = ramp(1024);
        const auto few = std::span(data).first(8);
        row("a 32-byte write before each launch", "C API, not blocking", {[&] {
                buffer.write(few);
                bump(256, buffer);
            }},
            {[&] {
                queue_.enqueueWriteBuffer(raw, CL_FALSE, 0, few.size_bytes(), few.data());
                launch(queue_, raw);
            }});
        row("a new 4 KiB upload for each launch", "C API",
            {[&] { bump(256, engine_.upload(data)); }}, {[&] {
                launch(queue_, cl::Buffer(context_, CL_MEM_COPY_HOST_PTR, buffer.size_bytes(),
                                          const_cast<float*>(data.data())));
            }});
        row("1000 small buffers at once", "C API", {[&] {
                std::vector<clinch::Buffer<float>> all(1000);
                for (std::size_t i = 0; i < all.size(); ++i)
                    bump(256, all[i] = engine_.buffer<float>(256 + i, clinch::uninitialized));
            }},
            {[&] {
                std::vector<cl::Buffer> all(1000);
                for (std::size_t i = 0; i < all.size(); ++i)
                    launch(queue_, all[i] = cl::Buffer(context_, CL_MEM_READ_WRITE,
                                                       (256 + i) * sizeof(float)));
            }});
        row("a launch and a wait for its event", "C API",
            {[&] { bump.enqueue(256, buffer).wait(); }}, {[&] {
                cl::Event event;
                launch(queue_, raw, &event);
                event.wait();
            }});

        const auto elsewhere = bump.on(engine_.new_queue());
        const cl::CommandQueue second(context_, device_);
        std::vector<cl::Event> last(1);
        launch(queue_, raw, last.data());
        row("a buffer that alternates between two queues", "C API", {[&] {
                elsewhere(256, buffer);
                bump(256, buffer);
            }},
            {[&] {
                for (const auto* queue : {&second, &std::as_const(queue_)}) {
                    cl::Event event;
                    launch(*queue, raw, &event, &last);
                    queue->flush();
                    last[0] = event;
                }
            }});
        row("a foreign fill", "C API", {[&] {
                enqueue_foreign(engine_.queue(), "fill", {writes(buffer)},
                                [&](clinch::Foreign& lent) {
                                    clEnqueueFillBuffer(lent.queue, lent[buffer], data.data(), 4, 0,
                                                        4096, 0, nullptr, nullptr);
                                });
            }},
            {[&] { queue_.enqueueFillBuffer(raw, 0.0F, 0, 4096); }});
    }

    void slices() {
        constexpr std::size_t width = 4099, height = 64;
        const auto bump = ours_.kernel("bump");
        const auto matrix = engine_.buffer<float>(width * height);
        const cl::Buffer raw(context_, CL_MEM_READ_WRITE, matrix.size_bytes());
        cl::Kernel kernel(program_, "bump_at");
        kernel.setArg(0, raw);
        for (const std::size_t step : {width, std::size_t{4096}})
            row(fmt::format("launches on 64 rows of {}", step), "C API, with an offset", {[&] {
                    for (std::size_t y = 0; y < height; ++y)
                        bump(4096, matrix.slice(y * step, step));
                }},
                {[&] {
                    for (cl_ulong y = 0; y < height; ++y) {
                        kernel.setArg(1, y * step);
                        queue_.enqueueNDRangeKernel(kernel, {}, 4096);
                    }
                }});
    }

    void threads() {
        constexpr std::size_t count = 4, launches = 500;
        const auto on_all = [](const std::function<void(std::size_t)>& work) {
            std::array<std::jthread, count> all;
            for (std::size_t i = 0; i < count; ++i)
                all[i] = std::jthread(work, i);
        };
        std::array<clinch::Buffer<float>, count> buffers;
        std::array<clinch::Kernel, count> kernels;
        std::array<cl::Buffer, count> raw;
        std::array<cl::Kernel, count> raw_kernels;
        std::array<cl::CommandQueue, count> queues;
        const auto data = ramp(large / 8);
        for (std::size_t i = 0; i < count; ++i) {
            buffers[i] = clinch::Buffer<float>(engine_.new_queue(), data);
            kernels[i] = ours_.kernel("bump").on(buffers[i].queue());
            raw[i] = cl::Buffer(context_, CL_MEM_READ_WRITE, buffers[i].size_bytes());
            raw_kernels[i] = cl::Kernel(program_, "bump");
            queues[i] = cl::CommandQueue(context_, device_);
        }
        row("4 threads launch 500 times", "C API", {[&] {
                on_all([&](std::size_t i) {
                    for (std::size_t done = 0; done < launches; ++done)
                        kernels[i](256, buffers[i]);
                    buffers[i].queue().finish();
                });
            }},
            {[&] {
                on_all([&](std::size_t i) {
                    for (std::size_t done = 0; done < launches; ++done) {
                        raw_kernels[i].setArg(0, raw[i]);
                        queues[i].enqueueNDRangeKernel(raw_kernels[i], {}, 256);
                    }
                    queues[i].finish();
                });
            }});
        row("4 threads write 16 MiB", "C API",
            {[&] { on_all([&](std::size_t i) { buffers[i].write(data); }); }}, {[&] {
                on_all([&](std::size_t i) {
                    queues[i].enqueueWriteBuffer(raw[i], CL_TRUE, 0, buffers[i].size_bytes(),
                                                 data.data());
                });
            }});
    }

    void shared_memory() {
        if (engine_.device().svm_capabilities().bits == 0)
            return;
        const auto& cl = clinch::api();
        constexpr std::size_t count = 1 << 20, bytes = count * sizeof(float);
        const auto bump = ours_.kernel("bump");
        auto ours = engine_.svm_vector<float>(count);
        void* raw = cl.clSVMAlloc(context_(), CL_MEM_READ_WRITE, bytes, 0);
        const cl::Kernel kernel(program_, "bump");
        cl.clSetKernelArgSVMPointer(kernel(), 0, raw);
        const auto map = [&] {
            cl.clEnqueueSVMMap(queue_(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, raw, bytes, 0,
                               nullptr, nullptr);
        };
        const auto unmap = [&] { cl.clEnqueueSVMUnmap(queue_(), raw, 0, nullptr, nullptr); };
        map();
        std::memset(raw, 0, bytes);
        for (const int launches : {1, 20})
            row(fmt::format("{} launches on 4 MiB of shared memory", launches), "C API", {[&] {
                    for (int i = 0; i < launches; ++i)
                        bump(count, ours);
                    engine_.finish();
                }},
                {[&] {
                    unmap();
                    for (int i = 0; i < launches; ++i)
                        queue_.enqueueNDRangeKernel(kernel, {}, count);
                    map();
                }});
        unmap();
        queue_.finish();
        cl.clSVMFree(context_(), raw);
    }

private:
    // Both are warmed up. Then they take turns, and the median counts.
    void row(const std::string& name, const std::string& against, const Way& ours,
             const Way& theirs) {
        if (!name.contains(filter_))
            return;
        constexpr int rounds = 11;
        constexpr double batch_seconds = 0.01;
        const auto time = [&](const Way& way, int calls) {
            if (way.before)
                way.before();
            return bench::seconds([&] {
                       for (int i = 0; i < calls; ++i)
                           way.work();
                       engine_.finish();
                       queue_.finish();
                   }) /
                   calls;
        };
        std::array<int, 2> calls{};
        std::array<std::vector<double>, 2> times;
        const std::array ways{&ours, &theirs};
        for (std::size_t who = 0; who < ways.size(); ++who) {
            for (int i = 0; i < 4; ++i)
                time(*ways[who], 1);
            calls[who] =
                ours.before
                    ? 1
                    : std::clamp(static_cast<int>(batch_seconds / time(*ways[who], 1)), 1, 2000);
        }
        for (int round = 0; round < rounds; ++round)
            for (std::size_t who = 0; who < ways.size(); ++who) {
                time(*ways[who], 1);
                times[who].push_back(time(*ways[who], calls[who]) * 1e6);
            }
        const double mine = bench::median(times[0]), best = bench::median(times[1]);
        fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.2f} |\n", name, against, mine, best,
                   best / mine);
        std::fflush(stdout);
    }

    std::string filter_;
    clinch::Engine engine_;
    clinch::Program ours_ = engine_.build(source);
    cl::Device device_{engine_.device().native(), true};
    cl::Context context_{device_};
    cl::CommandQueue queue_{context_, device_};
    cl::Program program_{context_, source, true};
};

} // namespace

int main(int argc, char** argv) try {
    Duels duels(argc > 1 ? argv[1] : "");
    duels.temporaries();
    duels.runs(large, "128 MiB");
    duels.runs(2'500'003, "9.5 MiB");
    duels.runs(250'007, "977 KiB");
    duels.boxes();
    duels.small_commands();
    duels.slices();
    duels.threads();
    duels.shared_memory();
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
