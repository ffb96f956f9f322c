#include "driver/process.hpp"

#include <clinch/engine.hpp>

#include <mutex>

namespace clinch::inline v1 {
namespace {

struct Shared {
    std::mutex mutex;
    std::optional<Engine> engine;
};

} // namespace

Engine::Engine(std::size_t platform_index, std::size_t device_index, Caller caller)
    : Engine(std::to_string(platform_index) + ':' + std::to_string(device_index), caller) {}

Engine Engine::shared(Caller caller) {
    api(caller);
    auto& shared = detail::immortal<Shared>();
    const std::scoped_lock lock(shared.mutex);
    return shared.engine ? *shared.engine : shared.engine.emplace(caller);
}

void Engine::release_shared() {
    if (detail::forked())
        return;
    auto& shared = detail::immortal<Shared>();
    std::optional<Engine> last; // goes after the lock, since it waits for the queue
    const std::scoped_lock lock(shared.mutex);
    last.swap(shared.engine);
}

std::vector<Engine> engines(std::string_view selector, Caller caller) {
    std::vector<Engine> all;
    for (const auto& device : select_devices(selector, caller))
        all.emplace_back(device, caller);
    return all;
}

} // namespace clinch::inline v1
