#include "compile/executable.hpp"

#include "compile/kernel_list.hpp"
#include "compile/log.hpp"
#include "driver/fail.hpp"

namespace clinch::inline v1::detail {
namespace {

// NVIDIA cannot write the argument information of a kernel that has none. So the program goes
// without, and the signatures come from a copy in which such kernels have a parameter.
Executable build_without_argument_info(const Target& target, Unit& unit, Caller caller) {
    Unit copy = unit;
    replace_all(unit.flags, argument_info_flag, "");
    Executable bare(target, build_unit(target, unit, "", caller), caller);
    std::vector<std::string> others;
    for (const auto& name : bare.names()) {
        if (bare.signature(name, caller).empty())
            copy.text.insert(
                0, fmt::format("#define {0}(clinch_void) {0}(int clinch_unused)\n", name));
        else
            others.push_back(name);
    }
    if (others.empty())
        return bare;
    const Executable described(target, build_unit(target, copy, "", caller), caller);
    for (const auto& name : others)
        bare.given[name] = described.signature(name, caller);
    return bare;
}

Executable build_source(const Target& target, Unit& unit, Caller caller) {
    try {
        return {target, build_unit(target, unit, "", caller), caller};
    } catch (const BuildError& error) {
        if (!error.log().contains("ptxas") || !error.log().contains("Parsing error"))
            throw;
    }
    return build_without_argument_info(target, unit, caller);
}

} // namespace

Executable::Executable(const Target& where, Built made, Caller caller,
                       const std::vector<std::string>& symbols)
    : target(where), built(std::move(made)),
      symbols_(by_source_name(
          where, symbols.empty() ? list_symbols(where, built.handle.get(), caller) : symbols,
          caller)) {
    for (const auto& entry : symbols_)
        names_.push_back(entry.first);
}

Executable Executable::build(const Target& target, Unit& unit, Caller caller) {
    std::string asked_for = unit.flags;
    Executable made = build_source(target, unit, caller);
    made.flags = std::move(asked_for);
    return made;
}

Executable Executable::link(const Target& target, const Objects& objects, Caller caller) {
    std::vector<cl_program> raw;
    std::string log;
    for (const auto& object : objects) {
        raw.push_back(object->built.handle.get());
        log += object->built.log + '\n';
    }
    Built linked = link_objects(target, raw, caller);
    linked.log = tidy_log(log + linked.log);
    return {target, std::move(linked), caller};
}

std::string Executable::symbol_of(const std::string& name) const {
    const auto found = symbols_.find(name);
    return found != symbols_.end() ? found->second : name;
}

std::string_view Executable::name_of(std::string_view symbol) const {
    const auto found = symbols_.find(unprefixed(symbol));
    return found != symbols_.end() && found->second == symbol ? found->first : symbol;
}

bool Executable::has_state() const {
    std::size_t bytes = 0;
    if (target.device.version() >= Version{2, 0})
        api().clGetProgramBuildInfo(built.handle.get(), target.device.native(),
                                    CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof bytes,
                                    &bytes, nullptr);
    return bytes != 0 ||
           (asks_for_2_0(flags.value_or("")) &&
            target.device.try_info<CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE>().value_or(0) != 0);
}

bool Executable::needs_uniform_groups() const {
    const Device& device = target.device;
    const bool offered =
        device.version() >= Version{3, 0}
            ? device.try_info<CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT>().value_or(false)
            : device.version() >= Version{2, 0};
    return !offered ||
           (flags && (!asks_for_2_0(*flags) || flags->contains("-cl-uniform-work-group-size")));
}

Handle<cl_kernel> Executable::create_kernel(const std::string& name, Caller caller) const {
    return Handle<cl_kernel>::create("creating kernel " + name, caller, api(caller).clCreateKernel,
                                     built.handle.get(), symbol_of(name).c_str());
}

Signature Executable::signature(const std::string& kernel, Caller caller) const {
    const auto known = given.find(kernel);
    return known != given.end() ? known->second
                                : read_signature(create_kernel(kernel, caller).get(), caller);
}

} // namespace clinch::inline v1::detail
