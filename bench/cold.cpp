// Times whole new processes, with empty caches and with warm ones, against opencl.hpp.
#include "common.hpp"

#include <cstdlib>
#include <fstream>
#include <unistd.h>

namespace {

namespace fs = std::filesystem;

struct Job {
    const char* name;
    const char* kernel;
    std::size_t width, height;
    int launches;
    std::size_t growth = 0; // of the range, with each launch
    const char* prefix = "";
};

const std::array jobs{
    Job{"first result", "set", 1024, 1, 1},
    Job{"first result, with a typedef", "typed", 1024, 1, 1, 0,
        "typedef float real; kernel void typed(global real* y, real a) { y[get_global_id(0)] = a; "
        "}"},
    Job{"16,777,213 items, 1 launch", "set", 16'777'213, 1, 1},
    Job{"16,777,213 items, 5 launches", "set", 16'777'213, 1, 5},
    Job{"16,777,216 items, 20 launches", "set", 16'777'216, 1, 20},
    Job{"1,000,003 items, 20 launches", "set", 1'000'003, 1, 20},
    Job{"20 launches of changing sizes", "set", 3'000'000, 1, 20, 100'003},
    Job{"transpose 4096², 5 launches", "transpose", 4096, 4096, 5},
    Job{"transpose 4096², 20 launches", "transpose", 4096, 4096, 20},
};

// The seconds from source to the last result.
double run_job(const Job& job, bool with_clinch) {
    const std::string source = std::string(job.prefix) + bench::source;
    const std::size_t count =
        (job.width + (job.growth * static_cast<std::size_t>(job.launches))) * job.height;
    const auto width = [&](int launch) {
        return job.width + (job.growth * static_cast<std::size_t>(launch));
    };
    const std::vector input(job.height > 1 ? count : 1, 2.0F);
    float last = 0;
    double time = 0;
    if (with_clinch) {
        const clinch::Engine engine;
        const auto in = engine.upload(input);
        const auto out = engine.buffer<float>(count, clinch::uninitialized);
        time = bench::seconds([&] {
            const auto kernel = engine.build(source).kernel(job.kernel);
            for (int i = 0; i < job.launches; ++i) {
                job.height > 1 ? kernel(clinch::Range(job.width, job.height), out, in, job.width)
                               : kernel(width(i), out, 2);
                out.read({&last, 1}, job.width - 1);
            }
        });
    } else {
        const cl::Device device(clinch::select_device().native(), true);
        const cl::Context context(device);
        const cl::CommandQueue queue(context, device);
        const cl::Buffer in(queue, input.begin(), input.end(), true);
        const cl::Buffer out(context, CL_MEM_READ_WRITE, count * sizeof(float));
        time = bench::seconds([&] {
            cl::Kernel kernel(cl::Program(context, source, true), job.kernel);
            kernel.setArg(0, out);
            job.height > 1
                ? (kernel.setArg(1, in), kernel.setArg(2, static_cast<cl_uint>(job.width)))
                : kernel.setArg(1, 2.0F);
            for (int i = 0; i < job.launches; ++i) {
                queue.enqueueNDRangeKernel(kernel, {},
                                           job.height > 1 ? cl::NDRange(job.width, job.height)
                                                          : cl::NDRange(width(i)));
                queue.enqueueReadBuffer(out, CL_TRUE, (job.width - 1) * sizeof(float), sizeof last,
                                        &last);
            }
        });
    }
    bench::expect(last == 2, job.name);
    return time;
}

struct Times {
    std::vector<double> work, process;
};

// Runs this program again for one job, with all caches in `folder`.
void run_process(std::size_t job, bool with_clinch, const fs::path& folder, Times& times) {
    for (const char* cache :
         {"CLINCH_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "MESA_SHADER_CACHE_DIR"})
        setenv(cache, (folder / cache).c_str(), 1);
    setenv("BENCH_JOB", std::to_string((2 * job) + (with_clinch ? 1 : 0)).c_str(), 1);
    setenv("BENCH_RESULT", (folder / "result").c_str(), 1);
    const std::string command = fmt::format("/proc/{}/exe", getpid());
    times.process.push_back(1e3 * bench::seconds([&] {
                                // NOLINTNEXTLINE(bugprone-command-processor)
                                bench::expect(std::system(command.c_str()) == 0, jobs[job].name);
                            }));
    std::ifstream(folder / "result") >> times.work.emplace_back();
}

} // namespace

// The arguments are the number of rounds, and text that the rows must contain.
int main(int argc, char** argv) try {
    if (const char* job = std::getenv("BENCH_JOB")) {
        const auto number = std::stoul(job);
        std::ofstream(std::getenv("BENCH_RESULT"))
            << 1e3 * run_job(jobs.at(number / 2), number % 2 == 1);
        return 0;
    }
    const fs::path folder = fs::temp_directory_path() / fmt::format("clinch-bench-{}", getpid());
    fmt::print("| Clinch / opencl.hpp, ms | First run, source to result | First run, whole process "
               "| Second run, source to result |\n|---|--:|--:|--:|\n");
    for (std::size_t job = 0; job < jobs.size(); ++job) {
        if (argc > 2 && std::string_view(jobs[job].name).find(argv[2]) == std::string_view::npos)
            continue;
        std::array<Times, 2> first;
        std::array<Times, 2> second;
        for (int round = 0; round < (argc > 1 ? std::stoi(argv[1]) : 3); ++round) {
            for (const bool with_clinch : {true, false}) {
                fs::create_directory(folder);
                run_process(job, with_clinch, folder, first[with_clinch ? 0 : 1]);
                run_process(job, with_clinch, folder, second[with_clinch ? 0 : 1]);
                fs::remove_all(folder);
            }
        }
        using bench::median;
        fmt::print("| {} | {:.0f} / {:.0f} | {:.0f} / {:.0f} | {:.1f} / {:.1f} |\n", jobs[job].name,
                   median(first[0].work), median(first[1].work), median(first[0].process),
                   median(first[1].process), median(second[0].work), median(second[1].work));
        std::fflush(stdout);
    }
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
