#pragma once

#include "driver/process.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace clinch::inline v1::detail {

// The live state of each raw handle, so that adopting one twice gives one object.
template <class State>
class Registry {
public:
    template <class Make>
    std::shared_ptr<State> find_or_add(const void* raw, Make make) {
        if (auto known = find(raw))
            return known;
        // Made outside the lock, since that calls the driver.
        std::shared_ptr<State> made = make();
        const std::scoped_lock lock(mutex_);
        if (states_.size() >= 2 * swept_size_) {
            std::erase_if(states_, [](const auto& entry) { return entry.second.expired(); });
            swept_size_ = states_.size() + 1;
        }
        auto& slot = states_[raw];
        if (auto known = slot.lock())
            return known;
        slot = made;
        return made;
    }

    std::shared_ptr<State> find(const void* raw) {
        const std::scoped_lock lock(mutex_);
        const auto at = states_.find(raw);
        return at == states_.end() ? nullptr : at->second.lock();
    }

    std::vector<std::shared_ptr<State>> all() {
        std::vector<std::shared_ptr<State>> live;
        const std::scoped_lock lock(mutex_);
        for (const auto& entry : states_)
            if (auto state = entry.second.lock())
                live.push_back(std::move(state));
        return live;
    }

private:
    std::mutex mutex_;
    std::map<const void*, std::weak_ptr<State>> states_;
    std::size_t swept_size_ = 1;
};

template <class State>
Registry<State>& registry() {
    return immortal<Registry<State>>();
}

} // namespace clinch::inline v1::detail
