// The ways to a built program, and the way into and out of the cache.
#include "compile/module.hpp"

#include "compile/kernel_list.hpp"
#include "compile/log.hpp"
#include "driver/fail.hpp"

#include <algorithm>

namespace clinch::detail {
namespace {

std::string identity_of(const Device& device, Caller caller) {
    return fmt::format("{} ({}), on {} ({}), driver {}", device.name(),
                       device.info<CL_DEVICE_VERSION>(caller), device.platform().name(),
                       device.platform().info<CL_PLATFORM_VERSION>(caller),
                       device.driver_version(caller));
}

// Program-scope variables and non-uniform groups both came with OpenCL C 2.0.
bool asks_for_2_0(std::string_view flags) {
    return contains(flags, "-cl-std=") && !contains(flags, "-cl-std=CL1");
}

} // namespace

Key Module::key_of(const Device& device, const Unit& unit, Caller caller) {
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

Module::Module(const Target& where, Unit unit, Module* twin, Caller caller)
    : target(where), key(key_of(where.device, unit, caller)), unit_(std::move(unit)),
      flags_(unit_->flags) {
    const bool keep_binary = !habits_of(target.device).caches_builds;
    const auto blob = unit_->complete ? cache_load(key) : std::nullopt;
    auto kept = blob ? Artifact::decode(*blob) : std::nullopt;
    if (!kept && twin != nullptr && keep_binary)
        best_effort([&] { kept = twin->snapshot(true, caller); });
    if (kept && !kept->binary.empty()) {
        from_cache = restore(std::move(*kept), caller);
        if (from_cache)
            return;
        cache_drop(key);
        kept.reset();
    }
    build_source(caller);
    // A probe reads the includes again, so it has to come before they can change.
    if (!unit_->complete)
        for (const auto& name : names_)
            signature(name, caller);
    // A driver that serves a build from its own cache may have forgotten the warnings.
    if (kept)
        built_.log = kept->log;
    else if (unit_->complete && cache_enabled())
        best_effort([&] { cache_store(key, snapshot(keep_binary, caller).encode()); });
}

Module::Module(const Target& where, std::vector<std::shared_ptr<const ObjectCode>> objects,
               Caller caller)
    : target(where), objects_(std::move(objects)) {
    std::vector<cl_program> raw;
    std::string log;
    for (const auto& object : objects_) {
        raw.push_back(object->built.handle.get());
        log += object->built.log + '\n';
    }
    built_ = link_objects(target, raw, caller);
    built_.log = tidy_log(log + built_.log);
    list_kernels(caller);
}

Module::Module(const Target& where, std::string_view saved, Caller caller) : target(where) {
    const auto blob = unseal(saved);
    auto artifact = blob ? Artifact::decode(*blob) : std::nullopt;
    if (!artifact || artifact->binary.empty())
        refuse(CL_INVALID_BINARY, caller,
               "these {} bytes are damaged, or are not from Program::binary()", saved.size());
    if (const auto here = identity_of(target.device, caller); artifact->device != here)
        refuse(CL_INVALID_BINARY, caller, "the binary is for {}, and this is {}; build from source",
               artifact->device, here);
    if (!restore(std::move(*artifact), caller))
        fail(CL_INVALID_BINARY, caller, "the driver of {} rejects the binary; build from source",
             target.device.name());
}

Module::Module(const Target& where, Built built, Caller caller)
    : target(where), built_(std::move(built)) {
    list_kernels(caller);
}

void Module::build_source(Caller caller) {
    try {
        built_ = build_unit(target, *unit_, "", caller);
        list_kernels(caller);
        return;
    } catch (const BuildError& error) {
        if (!contains(error.log(), "ptxas") || !contains(error.log(), "Parsing error"))
            throw;
    }
    // NVIDIA cannot write the argument information of a kernel that has none. So the program goes
    // without, and the signatures come from a copy in which such kernels have a parameter.
    Unit copy = *unit_;
    replace_all(unit_->flags, argument_info_flag, "");
    built_ = build_unit(target, *unit_, "", caller);
    list_kernels(caller);
    std::vector<std::string> others;
    for (const auto& name : names_) {
        if (raw_signature(name, caller).empty())
            copy.text.insert(
                0, fmt::format("#define {0}(clinch_void) {0}(int clinch_unused)\n", name));
        else
            others.push_back(name);
    }
    if (others.empty())
        return;
    const Module described(target, build_unit(target, copy, "", caller), caller);
    for (const auto& name : others)
        signatures_[name] = read_signature(described.create_kernel(name, caller).get(), caller);
}

void Module::list_kernels(Caller caller) {
    name_kernels(list_symbols(target, handle(), caller), caller);
}

void Module::name_kernels(const std::vector<std::string>& symbols, Caller caller) {
    symbols_ = by_source_name(target, symbols, caller);
    names_.clear();
    for (const auto& entry : symbols_)
        names_.push_back(entry.first);
}

std::string Module::symbol_of(const std::string& name) const {
    const auto found = symbols_.find(name);
    return found != symbols_.end() ? found->second : name;
}

std::string_view Module::name_of(std::string_view symbol) const {
    const auto found = symbols_.find(unprefixed(symbol));
    return found != symbols_.end() && found->second == symbol ? found->first : symbol;
}

Artifact Module::snapshot(bool with_binary, Caller caller) {
    const std::scoped_lock lock(mutex_);
    Artifact artifact{identity_of(target.device, caller), flags_.value_or(""), log(), {}, {}};
    if (with_binary) {
        // Some drivers cannot tell the signatures of a program made from a binary.
        for (const auto& name : names_)
            artifact.signatures[symbol_of(name)] = raw_signature(name, caller);
        artifact.binary = binary_of(target, handle(), caller);
    }
    return artifact;
}

bool Module::restore(Artifact artifact, Caller caller) {
    try {
        built_ = build_binary(target, artifact.binary, artifact.flags, caller);
    } catch (const Error&) {
        return false;
    }
    built_.log = std::move(artifact.log);
    flags_ = std::move(artifact.flags);
    std::vector<std::string> symbols;
    symbols.reserve(artifact.signatures.size());
    for (const auto& entry : artifact.signatures)
        symbols.push_back(entry.first);
    // A user may have saved a binary that has kernels and lists none.
    name_kernels(symbols.empty() ? list_symbols(target, handle(), caller) : symbols, caller);
    for (auto& [symbol, parameters] : artifact.signatures)
        signatures_.emplace(name_of(symbol), std::move(parameters));
    return true;
}

std::string Module::save(Caller caller) {
    for (const auto& name : names_)
        signature(name, caller);
    return seal(snapshot(true, caller).encode());
}

bool Module::has_state() const {
    std::size_t bytes = 0;
    if (target.device.version() >= Version{2, 0})
        api().clGetProgramBuildInfo(handle(), target.device.native(),
                                    CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof bytes,
                                    &bytes, nullptr);
    return bytes != 0 ||
           (asks_for_2_0(flags_.value_or("")) &&
            target.device.try_info<CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE>().value_or(0) != 0);
}

bool Module::needs_uniform_groups() const {
    const Device& device = target.device;
    const bool offered =
        device.version() >= Version{3, 0}
            ? device.try_info<CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT>().value_or(false)
            : device.version() >= Version{2, 0};
    return !offered ||
           (flags_ && (!asks_for_2_0(*flags_) || contains(*flags_, "-cl-uniform-work-group-size")));
}

Handle<cl_kernel> Module::create_kernel(const std::string& name, Caller caller) const {
    return Handle<cl_kernel>::create("creating kernel " + name, caller, api(caller).clCreateKernel,
                                     handle(), symbol_of(name).c_str());
}

Signature& Module::raw_signature(const std::string& kernel, Caller caller) {
    if (const auto known = signatures_.find(kernel); known != signatures_.end())
        return known->second;
    return signatures_.emplace(kernel, read_signature(create_kernel(kernel, caller).get(), caller))
        .first->second;
}

} // namespace clinch::detail
