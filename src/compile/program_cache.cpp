#include "compile/program_cache.hpp"

#include "driver/fail.hpp"

namespace clinch::inline v1::detail {

CachedProgram::CachedProgram(const Target& target, const Unit& unit, const Key& key)
    : target_(target), key_(key), complete_(unit.complete) {
    if (const auto blob = complete_ ? cache_load(key) : std::nullopt)
        entry_ = Artifact::decode(*blob);
}

Key CachedProgram::key_of(const Device& device, const Unit& unit, Caller caller) {
    // A virtual machine's CPU keeps its name when it moves to hardware with other instructions.
    const std::string abilities =
        device.kind() == DeviceKind::cpu ? device.uuid().value_or("") : "";
    return Key()
        .with("program 2")
        .with(identity_of(device, caller))
        .with(abilities)
        .with(unit.flags)
        .with(unit.text);
}

std::optional<Executable> CachedProgram::load(Caller caller) {
    if (!entry_ || entry_->binary.empty())
        return std::nullopt;
    auto loaded = from_artifact(target_, std::move(*entry_), caller);
    entry_.reset();
    if (!loaded)
        cache_drop(key_);
    return loaded;
}

void CachedProgram::keep(Executable& fresh, std::chrono::nanoseconds time, Caller caller) const {
    if (entry_) {
        fresh.built.log = entry_->log;
        return;
    }
    if (!complete_ || !cache_enabled())
        return;
    best_effort([&] {
        if (wants_binary())
            for (const auto& name : fresh.names())
                fresh.given[name] = fresh.signature(name, caller);
        Artifact artifact = wants_binary() ? to_artifact(fresh, fresh.given, caller)
                                           : describe_build(fresh, caller);
        artifact.build_time = time.count();
        cache_store(key_, artifact.encode());
    });
}

} // namespace clinch::inline v1::detail
