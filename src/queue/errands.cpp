// The threads that run errands. Each errand may wait long for what it follows, so it gets a thread
// to itself, up to a limit. None waits for another, since all that it follows is issued.
#include "queue/records.hpp"

namespace clinch::inline v1::detail {
namespace {

class Runners {
public:
    // Returns false, and leaves the errand, if there is no thread for it.
    bool take(Departure& departure) {
        constexpr std::size_t most_threads = 8;
        const std::scoped_lock lock(mutex_);
        if (idle_ <= waiting_.size() && threads_ < most_threads)
            best_effort([&] {
                start_thread([this] { serve(); });
                ++threads_;
            });
        if (threads_ == 0)
            return false;
        waiting_.push_back(std::move(departure));
        work_.notify_one();
        return true;
    }

private:
    Departure next() {
        std::unique_lock lock(mutex_);
        ++idle_;
        work_.wait(lock, [&] { return !waiting_.empty(); });
        --idle_;
        Departure departure = std::move(waiting_.front());
        waiting_.pop_front();
        return departure;
    }

    [[noreturn]] void serve() {
        for (;;)
            run_errand(next());
    }

    std::mutex mutex_;
    std::condition_variable work_;
    std::deque<Departure> waiting_;
    std::size_t threads_ = 0, idle_ = 0;
};

} // namespace

void send_on_errand(Departure departure) noexcept {
    bool taken = false;
    best_effort([&] { taken = immortal<Runners>().take(departure); });
    if (!taken)
        run_errand(departure);
}

} // namespace clinch::inline v1::detail
