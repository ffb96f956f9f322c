#pragma once

#include <clinch/queue/context.hpp>

namespace clinch::inline v1 {

/// What a pool holds and has done.
struct PoolStats {
    std::size_t idle_bytes;   ///< Memory kept for reuse.
    std::size_t idle_buffers; ///< The buffers that make it up.
    std::size_t live_bytes;   ///< Memory in buffers that are in use.
    std::size_t cap;          ///< The most that is kept for reuse.
    std::uint64_t hits;       ///< Buffers served from the pool.
    std::uint64_t misses;     ///< Buffers that the driver had to make.
};

/// A context's stock of released buffers, which new ones of about their size reuse.
class CLINCH_API Pool {
public:
    /// An empty handle, which tests false.
    Pool() = default;
    /// Whether it is not empty.
    explicit operator bool() const noexcept { return bool(context_); }
    /// The pool of a context.
    explicit Pool(const Context& context) : context_(context) {}
    /// Its figures.
    PoolStats stats(Caller caller = {}) const;
    /// Gives all idle memory back to the driver.
    void trim(Caller caller = {}) const;
    /// Keeps at most this many idle bytes from now on; 0 turns the pool off.
    void set_cap(std::size_t bytes, Caller caller = {}) const;

private:
    Context context_;
};

} // namespace clinch::inline v1
