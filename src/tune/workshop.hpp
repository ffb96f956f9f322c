// What is built for one kernel's tuning. All of it is done on one thread of Clinch's own, which
// starts nothing once exit has begun. Whatever fails there is only missing afterwards.
#pragma once

#include "tune/freedoms.hpp"
#include "tune/situation.hpp"
#include "tune/variant.hpp"

#include <future>

namespace clinch::inline v1::detail {

// A generated kernel, with its program.
struct Twin {
    std::unique_ptr<Module> module;
    std::unique_ptr<KernelCore> kernel; // null if it could not be built
    double build_time = 0;              // in nanoseconds, as all times of this layer are
};

// What comes before any trial.
struct Groundwork {
    Freedoms freedoms;
    Twin comparison;
    double share_of_source = 1; // that the kernel reaches
};

// Something that is ordered, and that may never come.
template <class T>
class Order {
public:
    Order() = default;
    explicit Order(std::future<T> result) : result_(result.share()) {}

    bool is_placed() const { return result_.valid(); }
    // Null if it is not there by then.
    const T* get(std::chrono::nanoseconds longest = {}) const {
        return is_placed() && result_.wait_for(longest) == std::future_status::ready
                   ? &result_.get()
                   : nullptr;
    }

private:
    std::shared_future<T> result_;
};

// One thread at a time may call it. What it has made lasts as long as it does.
class Workshop {
public:
    explicit Workshop(KernelCore& kernel) : kernel_(kernel) {}

    // Whether any build of the process is under way.
    static bool is_busy();

    const Order<Groundwork>& groundwork() const { return groundwork_; }
    void order_groundwork(const std::shared_ptr<ProgramCore>& program);

    Order<Twin> find(const Code& code, const Situation& situation) const;
    // Past a limit on their number, the twin comes at once and is empty.
    Order<Twin> order(const Code& code, const Situation& situation,
                      const std::shared_ptr<ProgramCore>& program);
    double likely_build_time() const;

private:
    // Situations share a twin unless they differ in what goes into its source.
    using Recipe = std::tuple<Code, bool, bool, unsigned>;
    static Recipe recipe_of(const Code& code, const Situation& situation);

    KernelCore& kernel_;
    Order<Groundwork> groundwork_;
    std::map<Recipe, Order<Twin>> twins_;
};

} // namespace clinch::inline v1::detail
