#include "tune/workshop.hpp"

#include "compile/saving.hpp"
#include "driver/exit.hpp"
#include "driver/fail.hpp"
#include "queue/recorder.hpp"
#include "tune/forms.hpp"
#include "tune/trial.hpp"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <deque>

namespace clinch::inline v1::detail {
namespace {

constexpr std::size_t most_twins = 24;

class BuildThread {
public:
    void post(std::function<void()> job) {
        const std::scoped_lock lock(mutex_);
        if (!started_)
            start_thread([this] { serve(); });
        started_ = true;
        jobs_.push_back(std::move(job));
        ++open_jobs;
        posted_.notify_one();
    }

    std::atomic<std::size_t> open_jobs{0};

private:
    std::function<void()> next() {
        std::unique_lock lock(mutex_);
        posted_.wait(lock, [&] { return !jobs_.empty(); });
        std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        return job;
    }

    [[noreturn]] void serve() {
        for (;; --open_jobs) {
            std::function<void()> job = next();
            // Drivers crash if exit takes their compiler away in the middle of a build.
            const ExitDelay delay;
            std::exchange(job, nullptr)();
        }
    }

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<std::function<void()>> jobs_;
    bool started_ = false;
};

// `make(program)` runs on the thread, unless the program has gone or exit has begun by then. If it
// throws, or there is no thread, the result is empty.
template <class T, class Make>
Order<T> place_order(const std::shared_ptr<ProgramCore>& program, Make make) {
    auto promise = std::make_shared<std::promise<T>>();
    Order<T> order(promise->get_future());
    try {
        immortal<BuildThread>().post([promise, make, owner = std::weak_ptr(program)] {
            const auto alive = owner.lock();
            T made;
            if (alive && !exit_begun())
                best_effort([&] { made = make(*alive); });
            promise->set_value(std::move(made));
        });
    } catch (const std::system_error&) {
        promise->set_value({});
    }
    return order;
}

// Where the driver has no cache of its own, each slot keeps the binary of the last source that was
// built for it. So constants that change from run to run do not fill the cache.
Built build_in_slot(const Target& target, const Unit& unit, const Key& slot, const char*& note) {
    if (habits_of(target.device).caches_builds)
        return build_unit(target, unit, "", {});
    const std::string label = Key().with(unit.text).hex();
    Built built;
    if (const auto kept = cache_load(slot); kept && kept->starts_with(label))
        best_effort([&] {
            built =
                build_binary(target, std::string_view(*kept).substr(label.size()), unit.flags, {});
            note = "from the cache";
        });
    if (built.handle)
        return built;
    built = build_unit(target, unit, "", {});
    if (cache_enabled())
        best_effort([&] { cache_store(slot, label + binary_of(target, built.handle.get(), {})); });
    return built;
}

Twin build_twin(const KernelCore& kernel, EntryKernel source, std::string flags, const Key& slot) {
    const Target& target = kernel.module.target;
    const auto start = Clock::now();
    const char* note = "compiled";
    Twin twin;
    best_effort([&] {
        Unit unit;
        unit.name = source.name;
        unit.text = std::move(source.text);
        unit.flags = std::move(flags);
        twin.module =
            std::make_unique<Module>(target, build_in_slot(target, unit, slot, note), Caller());
        twin.kernel = std::make_unique<KernelCore>(source.name, *twin.module,
                                                   std::move(source.signature), Caller());
    });
    twin.build_time = std::chrono::duration<double, std::nano>(Clock::now() - start).count();
    record_build(fmt::format("{} (tuning)", kernel.name), start, twin.kernel ? note : "failed");
    return twin;
}

} // namespace

bool Workshop::is_busy() { return immortal<BuildThread>().open_jobs != 0; }

void Workshop::order_groundwork(const std::shared_ptr<ProgramCore>& program) {
    groundwork_ = place_order<Groundwork>(program, [&kernel = kernel_](ProgramCore& owner) {
        Groundwork done{freedoms_of(owner, kernel), {}};
        if (!done.freedoms.obstacle.empty())
            return done;
        const std::string& text = owner.module.unit()->text;
        const auto length = [](std::string_view part) {
            return static_cast<double>(split(part, blanks).size());
        };
        done.share_of_source =
            length(text_for(text, *owner.proof().outline(), kernel.name, false)) / length(text);
        constexpr std::size_t parameters = 7;
        done.comparison = build_twin(
            kernel, {comparison_name, Signature(parameters), comparison_source}, "",
            Key().with(identity_of(owner.module.target.device, {})).with(comparison_name));
        return done;
    });
}

Workshop::Recipe Workshop::recipe_of(const Code& code, const Situation& situation) {
    return {code, situation.memory.by_entry, situation.memory.aligned,
            code.ids.count != 1 ? situation.outer() : 0};
}

Order<Twin> Workshop::find(const Code& code, const Situation& situation) const {
    const auto known = twins_.find(recipe_of(code, situation));
    return known != twins_.end() ? known->second : Order<Twin>();
}

Order<Twin> Workshop::order(const Code& code, const Situation& situation,
                            const std::shared_ptr<ProgramCore>& program) {
    if (Order<Twin> known = find(code, situation); known.is_placed())
        return known;
    if (twins_.size() >= most_twins) {
        std::promise<Twin> none;
        none.set_value({});
        return Order<Twin>(none.get_future());
    }
    const auto make = [&kernel = kernel_, code, situation](ProgramCore& owner) {
        auto source = source_of(code, situation, kernel, *owner.proof().outline());
        if (!source)
            return Twin();
        const auto [ignored, by_entry, aligned, outer] = recipe_of(code, situation);
        const Key slot =
            owner.module.key.with(kernel.name)
                .with(fmt::format("twin {} {} {} {} {} {} {}", code.restricts, code.ids.count,
                                  code.ids.interleaved, by_entry, aligned, outer,
                                  code.constants.empty() ? "" : situation.name()));
        Twin twin =
            build_twin(kernel, std::move(*source), owner.module.unit()->flags + " -w", slot);
        if (twin.kernel && !can_stand_in(*twin.kernel, kernel))
            twin.kernel.reset();
        return twin;
    };
    return twins_[recipe_of(code, situation)] = place_order<Twin>(program, make);
}

// The parts of a source differ in how long they take, so the guess leans towards the whole.
double Workshop::likely_build_time() const {
    constexpr double least = 60e6;
    const Groundwork* done = groundwork_.get();
    double longest = done != nullptr ? static_cast<double>(kernel_.module.build_time.count()) *
                                           std::sqrt(done->share_of_source)
                                     : 0;
    for (const auto& entry : twins_)
        if (const Twin* twin = entry.second.get())
            longest = std::max(longest, twin->build_time);
    return std::max(longest, least);
}

} // namespace clinch::inline v1::detail
