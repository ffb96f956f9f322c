// The calls that make a driver's program, and what it says about them.
#pragma once

#include "compile/unit.hpp"
#include "device/state.hpp"

namespace clinch::inline v1::detail {

// It holds no reference to the context, which may own what holds it.
struct Target {
    cl_context context;
    Device device;
};

struct Built {
    Handle<cl_program> handle;
    std::string log;
};

// These throw BuildError with the log if the driver rejects the program. `tail` is more text.
Built build_unit(const Target& target, const Unit& unit, std::string_view tail, Caller caller);
Built compile_unit(const Target& target, const Unit& unit, std::string_view tail, Caller caller);
Built link_objects(const Target& target, const std::vector<cl_program>& objects, Caller caller);
Built build_binary(const Target& target, std::string_view binary, const std::string& flags,
                   Caller caller);
Built build_il(const Target& target, std::span<const std::byte> il, const std::string& flags,
               Caller caller);

// The index of the target's device among the program's.
std::size_t place_in(const Target& target, cl_program program, Caller caller);
std::string binary_of(const Target& target, cl_program program, Caller caller);
std::string log_of(const Target& target, cl_program program);

} // namespace clinch::inline v1::detail
