#pragma once

#include "compile/probe.hpp"

#include <chrono>

namespace clinch::inline v1::detail {

// A program built for one device, with all that is known of its kernels. It only joins the parts
// that build, cache, serialise and probe. Any thread may call any function.
class Module {
public:
    // Through the cache. With a `twin` of the same unit, from its binary if that is quicker.
    Module(const Target& where, Unit unit, Module* twin, Caller caller);
    Module(const Target& where, Objects objects, Caller caller);
    // From what `save` gave.
    Module(const Target& where, std::string_view saved, Caller caller);
    // Of unknown source.
    Module(const Target& where, Built built, Caller caller);

    cl_program handle() const { return executable_.built.handle.get(); }
    const std::string& log() const { return executable_.built.log; }
    // The whole source, if it is known.
    const Unit* unit() const { return unit_ && unit_->complete ? &*unit_ : nullptr; }

    // These are described in Executable.
    const std::vector<std::string>& names() const { return executable_.names(); }
    std::string_view name_of(std::string_view symbol) const { return executable_.name_of(symbol); }
    std::string symbol_of(const std::string& name) const { return executable_.symbol_of(name); }
    bool has_state() const { return executable_.has_state(); }
    bool needs_uniform_groups() const { return executable_.needs_uniform_groups(); }
    Handle<cl_kernel> create_kernel(const std::string& name, Caller caller) const {
        return executable_.create_kernel(name, caller);
    }

    // These are described in Prober. They may compile, so call them with no lock held.
    Signature signature(const std::string& kernel, Caller caller) {
        return prober_.signature(kernel, caller);
    }
    Signature signature_so_far(const std::string& kernel, Caller caller) {
        return prober_.signature_so_far(kernel, caller);
    }
    std::string compare_fields(const std::string& kernel, const std::string& type,
                               std::span<const Field> fields, Caller caller) {
        return prober_.compare_fields(kernel, type, fields, caller);
    }

    std::string save(Caller caller);

    Target target;
    Key key;
    bool from_cache = false;
    std::chrono::nanoseconds
        build_time{}; // of its source, in this run or in the one that cached it

private:
    Executable load_or_build(Module* twin, Caller caller);
    std::optional<Executable> duplicate(Caller caller);
    Signatures all_signatures(Caller caller);

    std::optional<Unit> unit_;
    Objects objects_;
    Executable executable_;
    Prober prober_{executable_, key, unit_, objects_};
};

} // namespace clinch::inline v1::detail
