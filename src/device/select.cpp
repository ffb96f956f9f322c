// Ranks the devices that a selector matches.
#include "device/lanes.hpp"
#include "device/rank.hpp"
#include "device/selector.hpp"
#include "device/state.hpp"
#include "driver/fail.hpp"

#include <clinch/device/select.hpp>

#include <algorithm>
#include <map>

namespace clinch::inline v1 {
namespace {

// Only facts that are the same in every process: clocks and a CPU's memory figures are not.
auto rank_of(const Device& device) {
    const auto& s = state_of(device);
    const bool own_memory = s.kind == DeviceKind::discrete_gpu || s.kind == DeviceKind::accelerator;
    return std::tuple(!device.usable(), s.kind, ~detail::lanes_of(device),
                      ~(own_memory ? s.global_memory >> 30 : 0), s.platform->name, s.name,
                      device.pci_address(), device.uuid(), s.id.size(), s.id);
}

// The ids make the order total. Each driver is asked once, so that the order holds even if it
// fails.
void sort_best_first(std::vector<Device>& devices) {
    std::map<std::string, decltype(rank_of(devices[0]))> ranks;
    for (const auto& device : devices)
        ranks.emplace(device.id(), rank_of(device));
    std::ranges::sort(devices, {}, [&](const Device& device) { return ranks.at(device.id()); });
}

std::vector<Device> matches(std::string_view text, bool usable_only, Caller caller) {
    const detail::Selector selector(text, caller);
    std::vector<Device> found = devices(caller);
    std::erase_if(found, [&](const Device& device) {
        return (usable_only && !device.usable()) ||
               !std::ranges::all_of(selector.terms, [&](const auto& test) { return test(device); });
    });
    sort_best_first(found);
    if (selector.by_rank && !found.empty()) {
        // Only equals share the work: a rank on the CPU would hold up those on GPUs, and one chip
        // seen through two drivers is not two chips.
        std::erase_if(found, [best = found[0]](const Device& device) {
            return device.kind() != best.kind() ||
                   (device.kind() >= DeviceKind::cpu && device.platform() != best.platform());
        });
        return {found[detail::local_rank().value_or(0) % found.size()]};
    }
    if (selector.place)
        return *selector.place < found.size() ? std::vector{found[*selector.place]}
                                              : std::vector<Device>();
    return found;
}

std::string what_exists() {
    std::string text;
    for (const auto& platform : platforms()) {
        if (!platform.problem().empty())
            text += fmt::format("\n  platform {}: {}", platform.name(), platform.problem());
        for (const auto& device : platform.devices())
            text += fmt::format("\n  {}, on {}{}{}", to_string(device), platform.name(),
                                device.usable() ? "" : ": ", device.problem());
    }
    for (const auto& problem : detail::discovery_problems())
        text += "\n  " + problem;
    return text.empty() ? fmt::format("\n  {} knows no platform", driver_status().path) : text;
}

} // namespace

std::vector<Device> find_devices(std::string_view selector, Caller caller) {
    return matches(selector, false, caller);
}

std::vector<Device> select_devices(std::string_view selector, Caller caller) {
    const bool given = !detail::trim(selector).empty();
    const std::string text = given ? std::string(selector) : detail::environment("CLINCH_DEVICE");
    detail::require_driver(caller);
    auto found = matches(text, true, caller);
    if (!found.empty())
        return found;
    if (std::ranges::none_of(devices(caller), &Device::usable))
        detail::fail(CL_DEVICE_NOT_FOUND, caller,
                     "there is no usable OpenCL device; `clinch doctor` says why{}", what_exists());
    detail::fail(CL_DEVICE_NOT_FOUND, caller, "no usable device matches {}'{}'; these exist{}",
                 given ? "" : "CLINCH_DEVICE=", text, what_exists());
}

Device select_device(std::string_view selector, Caller caller) {
    return select_devices(selector, caller).front();
}

bool available(std::string_view selector) noexcept {
    try {
        if (driver_status().state != DriverState::loaded)
            return false;
        const std::string fallback = detail::environment("CLINCH_DEVICE");
        return !matches(detail::trim(selector).empty() ? fallback : selector, true, {}).empty();
    } catch (...) {
        return false;
    }
}

std::string Device::selector() const {
    std::string text = "name=" + detail::quote(name());
    // A CPU's UUID is made up from its feature bits, which an update can change.
    if (const auto identity = uuid(); identity && kind() < DeviceKind::cpu)
        text = "uuid=" + *identity;
    else if (const auto address = pci_address())
        text = "pci=" + *address;
    // The platform is always named, so that installing another driver changes nothing.
    text += ",platform=" + detail::quote(state_->platform->name);
    const auto twins = find_devices(text);
    if (twins.size() > 1)
        text += fmt::format(",#{}", std::ranges::find(twins, id(), &Device::id) - twins.begin());
    return text;
}

} // namespace clinch::inline v1
