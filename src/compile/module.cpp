#include "compile/module.hpp"

#include "compile/program_cache.hpp"
#include "driver/fail.hpp"

namespace clinch::inline v1::detail {

Module::Module(const Target& where, Unit unit, Module* twin, Caller caller)
    : target(where), key(CachedProgram::key_of(where.device, unit, caller)), unit_(std::move(unit)),
      executable_(load_or_build(twin, caller)) {
    // A probe reads the includes again, so it has to come before they can change.
    if (!unit_->complete)
        all_signatures(caller);
}

Module::Module(const Target& where, Objects objects, Caller caller)
    : target(where), objects_(std::move(objects)),
      executable_(Executable::link(where, objects_, caller)) {}

Module::Module(const Target& where, std::string_view saved, Caller caller)
    : target(where), executable_(from_saved(where, saved, caller)) {}

Module::Module(const Target& where, Built built, Caller caller)
    : target(where), executable_(where, std::move(built), caller) {}

Executable Module::load_or_build(Module* twin, Caller caller) {
    CachedProgram cached(target, *unit_, key);
    build_time = cached.build_time();
    auto loaded = !cached.found() && twin != nullptr && cached.wants_binary()
                      ? twin->duplicate(caller)
                      : cached.load(caller);
    from_cache = loaded.has_value();
    if (loaded)
        return std::move(*loaded);
    const auto start = std::chrono::steady_clock::now();
    Executable fresh = Executable::build(target, *unit_, caller);
    build_time =
        std::max<std::chrono::nanoseconds>(build_time, std::chrono::steady_clock::now() - start);
    cached.keep(fresh, build_time, caller);
    return fresh;
}

std::optional<Executable> Module::duplicate(Caller caller) {
    std::optional<Artifact> artifact;
    best_effort([&] {
        Signatures known;
        for (const auto& name : names())
            known[name] = prober_.signature_so_far(name, caller);
        artifact = to_artifact(executable_, known, caller);
    });
    return artifact ? from_artifact(target, std::move(*artifact), caller) : std::nullopt;
}

Signatures Module::all_signatures(Caller caller) {
    Signatures all;
    for (const auto& name : names())
        all[name] = signature(name, caller);
    return all;
}

std::string Module::save(Caller caller) {
    return seal(to_artifact(executable_, all_signatures(caller), caller).encode());
}

} // namespace clinch::inline v1::detail
