#include "queue/courier.hpp"

#include "queue/records.hpp"

#include <map>

namespace clinch::inline v1::detail {
namespace {

thread_local bool is_courier = false;

class Courier {
public:
    void start() {
        const std::scoped_lock lock(mutex_);
        if (!started_)
            start_thread([this] { serve(); });
        started_ = true;
    }

    void wait_for_room() {
        constexpr std::size_t most_jobs = 4096;
        constexpr std::chrono::milliseconds patience(250);
        std::unique_lock lock(mutex_);
        while (!stopped_ && jobs_.size() > (1 + timeouts_) * most_jobs)
            if (room_.wait_for(lock, patience) == std::cv_status::timeout)
                ++timeouts_;
    }

    void post(std::function<void()> job) {
        const std::scoped_lock lock(mutex_);
        jobs_.push_back(std::move(job));
        work_.notify_one();
    }

    void post_at(Clock::time_point time, std::function<void()> job) {
        const std::scoped_lock lock(mutex_);
        timed_.emplace(time, std::move(job));
        work_.notify_one();
    }

    void watch(const EventPointer& event) {
        const std::scoped_lock lock(mutex_);
        if (watched_.empty()) {
            next_round_ = Clock::now() + round_period;
            work_.notify_one();
        }
        watched_.emplace(event.get(), event);
    }

    // The key is only looked up, so it may be that of an event which has gone.
    void signal(const void* key) {
        post([this, key] { look_at(key); });
    }

    bool wait(Clock::time_point deadline) {
        std::unique_lock lock(mutex_);
        const auto idle = [&] { return jobs_.empty() && !busy_; };
        if (idle() || stopped_)
            return false;
        idle_.wait_until(lock, deadline, idle);
        return true;
    }

    void stop() {
        const std::scoped_lock lock(mutex_);
        stopped_ = true;
    }

private:
    static constexpr std::chrono::milliseconds round_period{20};

    void look_at(const void* key) {
        std::unique_lock lock(mutex_);
        const auto found = watched_.find(key);
        if (found == watched_.end())
            return;
        const EventPointer event = found->second;
        lock.unlock();
        if (event->lane)
            retire(*event->lane);
        if (Chores chores; !poll(*event, chores))
            return;
        lock.lock();
        watched_.erase(key);
        lock.unlock();
    }

    // For the ends that a driver does not signal. It takes a small share of the thread's time.
    void look_at_all() {
        constexpr int rest_factor = 20;
        const auto start = Clock::now();
        std::vector<const void*> keys;
        std::unique_lock lock(mutex_);
        keys.reserve(watched_.size());
        for (const auto& entry : watched_)
            keys.push_back(entry.first);
        lock.unlock();
        for (const void* key : keys)
            look_at(key);
        lock.lock();
        next_round_ = Clock::now() + round_period + (rest_factor * (Clock::now() - start));
    }

    // Waits for one.
    std::function<void()> next_job() {
        std::unique_lock lock(mutex_);
        busy_ = false;
        for (;;) {
            const bool watching = !watched_.empty() && !stopped_;
            if (watching && Clock::now() >= next_round_) {
                busy_ = true;
                return [this] { look_at_all(); };
            }
            const bool timing = !timed_.empty() && !stopped_;
            if (timing && Clock::now() >= timed_.begin()->first) {
                busy_ = true;
                return std::move(timed_.extract(timed_.begin()).mapped());
            }
            if (!jobs_.empty() && !stopped_)
                break;
            idle_.notify_all();
            if (timing && (!watching || timed_.begin()->first < next_round_))
                work_.wait_until(lock, Clock::time_point(timed_.begin()->first));
            else if (watching)
                work_.wait_until(lock, next_round_);
            else
                work_.wait(lock);
        }
        busy_ = true;
        auto job = std::move(jobs_.front());
        jobs_.pop_front();
        timeouts_ = 0;
        room_.notify_all();
        return job;
    }

    [[noreturn]] void serve() {
        is_courier = true;
        for (;;)
            best_effort([&] { next_job()(); });
    }

    std::mutex mutex_;
    std::condition_variable work_, idle_, room_;
    std::size_t timeouts_ = 0; // of waits for room, since a job last started
    std::deque<std::function<void()>> jobs_;
    std::multimap<Clock::time_point, std::function<void()>> timed_;
    std::map<const void*, EventPointer> watched_;
    Clock::time_point next_round_;
    bool started_ = false, busy_ = false, stopped_ = false;
};

void CL_CALLBACK signal_end(cl_event /*event*/, cl_int /*status*/, void* key) {
    best_effort([&] { immortal<Courier>().signal(key); });
}

} // namespace

void start_courier() { immortal<Courier>().start(); }
void wait_for_room() {
    if (!is_courier)
        immortal<Courier>().wait_for_room();
}
void post(std::function<void()> job) { immortal<Courier>().post(std::move(job)); }
void post_at(Clock::time_point time, std::function<void()> job) {
    start_courier();
    immortal<Courier>().post_at(time, std::move(job));
}
bool in_callback() noexcept { return is_courier; }
bool wait_for_courier(Clock::time_point deadline) { return immortal<Courier>().wait(deadline); }
void stop_courier() { immortal<Courier>().stop(); }

void watch(const EventPointer& event) {
    immortal<Courier>().watch(event);
    const Api& cl = loaded_api();
    cl.clSetEventCallback(event->steps.last(), CL_COMPLETE, signal_end, event.get());
    if (event->lane)
        cl.clFlush(event->lane->handle.get());
}

} // namespace clinch::inline v1::detail
