#pragma once

#include "compile/artifact.hpp"
#include "compile/compiler.hpp"

#include <mutex>

namespace clinch::detail {

// A source that is compiled and not yet linked.
struct ObjectCode {
    Unit unit;
    Built built;
};

// A program built for one device, with all that is known of its kernels.
class Module {
public:
    // Through the cache. With a `twin` of the same unit, from its binary if that is quicker.
    Module(const Target& where, Unit unit, Module* twin, Caller caller);
    Module(const Target& where, std::vector<std::shared_ptr<const ObjectCode>> objects,
           Caller caller);
    // From what `save` gave.
    Module(const Target& where, std::string_view saved, Caller caller);
    // Of unknown source.
    Module(const Target& where, Built built, Caller caller);

    // Covers all that can change the code that the driver makes from a complete unit.
    static Key key_of(const Device& device, const Unit& unit, Caller caller);

    cl_program handle() const { return built_.handle.get(); }
    const std::string& log() const { return built_.log; }
    // Of its kernels, sorted, as the source has them. The driver's symbols may differ.
    const std::vector<std::string>& names() const { return names_; }
    // The name of the kernel with this symbol. Any other text comes back as it is.
    std::string_view name_of(std::string_view symbol) const;
    // The whole source, if it is known.
    const Unit* unit() const { return unit_ && unit_->complete ? &*unit_ : nullptr; }
    // Whether it may have variables that last from one launch to the next.
    bool has_state() const;
    // Whether its groups may have to divide the range.
    bool needs_uniform_groups() const;

    Handle<cl_kernel> create_kernel(const std::string& name, Caller caller) const;
    // Worked out once, with typedefs and structs resolved.
    Signature signature(const std::string& kernel, Caller caller);
    // The first difference between a struct in the kernel's source and those of a described
    // struct's members that it has too, or an empty string.
    std::string compare_fields(const std::string& kernel, const std::string& type,
                               std::span<const Field> fields, Caller caller);
    std::string save(Caller caller);

    Target target;
    Key key;
    bool from_cache = false;

private:
    Artifact snapshot(bool with_binary, Caller caller);
    bool restore(Artifact artifact, Caller caller);
    void build_source(Caller caller);
    void list_kernels(Caller caller);
    void name_kernels(const std::vector<std::string>& symbols, Caller caller);
    std::string symbol_of(const std::string& name) const;
    Signature& raw_signature(const std::string& kernel, Caller caller);
    const ObjectCode* object_with(const std::string& kernel) const;
    void resolve(const std::string& kernel, std::vector<Parameter*> parameters, Caller caller);
    // The values of constant expressions after the source, or nothing if they do not compile.
    std::optional<std::vector<cl_ulong>>
    evaluate(const std::string& kernel, const std::vector<std::string>& expressions, Caller caller);

    Built built_;
    std::optional<Unit> unit_;
    std::vector<std::shared_ptr<const ObjectCode>> objects_;
    std::optional<std::string> flags_;
    std::vector<std::string> names_;
    std::map<std::string, std::string, std::less<>> symbols_; // by name
    std::recursive_mutex mutex_;
    std::map<std::string, Signature, std::less<>> signatures_;
    std::map<Key, std::string> probes_;
};

} // namespace clinch::detail
