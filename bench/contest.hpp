// What the files of bench_algorithms share.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120

#include <clinch/algorithm.hpp>

#include <boost/compute/iterator/buffer_iterator.hpp>

#include <functional>
#include <random>

namespace bench {

namespace compute = boost::compute;
using clinch::Buffer;
using clinch::Engine;
using std::vector;

// The same work for both libraries. `reset` is not timed.
struct Contest {
    std::function<void()> reset, clinch;
    std::function<void(compute::command_queue&)> boost;
    std::function<bool()> right;
};
using Maker = std::function<Contest(const Engine&, std::size_t)>;

// Boost.Compute's view of a buffer.
template <class T>
struct Peer {
    explicit Peer(const Buffer<T>& buffer) : memory(buffer.native()), size(buffer.size()) {}
    auto begin() const { return compute::make_buffer_iterator<T>(memory, 0); }
    auto end() const { return compute::make_buffer_iterator<T>(memory, size); }

    compute::buffer memory;
    std::size_t size;
};

// Floating-point numbers are whole, and from -`most` to `most`, so that small ones add up exactly.
template <class T>
vector<T> random_numbers(std::size_t n, long long most = 50) {
    std::mt19937_64 random(n);
    std::uniform_int_distribution<long long> whole(-most, most);
    vector<T> data(n);
    for (T& each : data)
        each = std::is_integral_v<T> ? static_cast<T>(random()) : static_cast<T>(whole(random));
    return data;
}

// The algorithms that Clinch builds from its primitives.
vector<std::pair<std::string, Maker>> derived_contests();

} // namespace bench
