// The entries of a program: a second build of its source, in which each kernel has a twin that
// takes a slice as its whole buffer and an offset.
#include "compile/entry.hpp"
#include "driver/exit.hpp"
#include "driver/fail.hpp"
#include "launch/limits.hpp"
#include "queue/recorder.hpp"

namespace clinch::inline v1::detail {
namespace {

std::optional<EntryKernel> entry_for(Module& module, const std::string& name,
                                     const Signature& signature, Caller caller) {
    const auto handle = module.create_kernel(name, caller);
    return make_entry(module.symbol_of(name), signature,
                      read_limits(handle.get(), module.target.device, caller).required_group,
                      {.prefix = "clinch_entry_", .offsets = true});
}

// Null if there can be none. A second build has variables of its own, and no query tells which
// kernel requires a size of sub-group.
std::unique_ptr<Module> build_entries(Module& module, Caller caller) {
    const Unit* source = module.unit();
    if (source == nullptr || compiler_gone() || module.has_state() ||
        source->text.contains("reqd_sub_group_size"))
        return nullptr;
    Unit unit = *source;
    unit.flags += " -w";
    unit.text += "\n#line 1 \"<entries>\"\n";
    for (const std::string& name : module.names())
        if (const auto entry =
                entry_for(module, name, module.signature_so_far(name, caller), caller))
            unit.text += entry->text;
    const auto start = Clock::now();
    try {
        auto built = std::make_unique<Module>(module.target, std::move(unit), nullptr, caller);
        record_build(source->name + " (entries)", start,
                     built->from_cache ? "from the cache" : "compiled");
        return built;
    } catch (const BuildError&) {
        return nullptr;
    }
}

} // namespace

bool can_stand_in(const KernelCore& entry, const KernelCore& kernel) {
    // It is up to the driver what becomes of a called kernel's local variables. PoCL lets all
    // groups share them, and then does not count them.
    return entry.limits.max_group_size >= kernel.limits.max_group_size &&
           entry.limits.local_memory >= kernel.limits.local_memory && entry.excess.what.empty();
}

KernelCore* Entries::of(KernelCore& kernel, Caller caller) {
    const auto make = [&]() -> std::unique_ptr<KernelCore> {
        auto entry = entry_for(kernel.module, kernel.name, kernel.signature, caller);
        if (!entry)
            return nullptr;
        Module* module =
            modules_.get(&kernel.module, [&] { return build_entries(kernel.module, caller); })
                .get();
        if (module == nullptr || !std::ranges::binary_search(module->names(), entry->name))
            return nullptr;
        auto core =
            std::make_unique<KernelCore>(entry->name, *module, std::move(entry->signature), caller);
        return can_stand_in(*core, kernel) ? std::move(core) : nullptr;
    };
    if (kernel.entry == nullptr)
        kernel.entry = kernels_.get(&kernel, make).get();
    return kernel.entry;
}

} // namespace clinch::inline v1::detail
