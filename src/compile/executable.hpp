// A driver's built program with its list of kernels, and the ways to build one.
#pragma once

#include "compile/compiler.hpp"
#include "compile/signature.hpp"

namespace clinch::inline v1::detail {

// A source that is compiled and not yet linked.
struct ObjectCode {
    Unit unit;
    Built built;
};
using Objects = std::vector<std::shared_ptr<const ObjectCode>>;

// Nothing in it changes once it is made, so threads share it with no lock.
class Executable {
public:
    // With no `symbols`, the driver is asked for them.
    Executable(const Target& where, Built made, Caller caller,
               const std::vector<std::string>& symbols = {});

    // It takes a flag out of the unit if the driver cannot build with it.
    static Executable build(const Target& target, Unit& unit, Caller caller);
    static Executable link(const Target& target, const Objects& objects, Caller caller);

    // Of its kernels, sorted, as the source has them. The driver's symbols may differ.
    const std::vector<std::string>& names() const { return names_; }
    // The name of the kernel with this symbol. Any other text comes back as it is.
    std::string_view name_of(std::string_view symbol) const;
    std::string symbol_of(const std::string& name) const;
    // Whether it may have variables that last from one launch to the next.
    bool has_state() const;
    // Whether its groups may have to divide the range.
    bool needs_uniform_groups() const;

    Handle<cl_kernel> create_kernel(const std::string& name, Caller caller) const;
    // As far as it is known without a probe.
    Signature signature(const std::string& kernel, Caller caller) const;

    Target target;
    Built built;
    std::optional<std::string> flags; // if they are known
    Signatures given;                 // by name: those that the driver is not asked for

private:
    std::vector<std::string> names_;
    std::map<std::string, std::string, std::less<>> symbols_; // by name
};

} // namespace clinch::inline v1::detail
