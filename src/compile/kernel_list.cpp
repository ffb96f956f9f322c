#include "compile/kernel_list.hpp"

#include "compile/lexer.hpp"
#include "driver/fail.hpp"
#include "driver/query.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

std::vector<std::string> reported_symbols(cl_program program, Caller caller) {
    const auto& get = api().clGetProgramInfo;
    if (query<std::size_t>(caller, get, program, CL_PROGRAM_NUM_KERNELS) == 0)
        return {};
    const auto list = query<std::string>(caller, get, program, CL_PROGRAM_KERNEL_NAMES);
    const auto symbols = split(list, "; ");
    return {symbols.begin(), symbols.end()};
}

// Those of the symbols that the compiler makes of another name. To see, it gets a kernel of each
// name that is a macro.
std::vector<std::string> renamed_among(const Target& target,
                                       const std::vector<std::string>& symbols, Caller caller) {
    Unit trial;
    for (const auto& symbol : symbols)
        if (const auto name = unprefixed(symbol); name != symbol && is_identifier(name))
            trial.text += fmt::format(
                "#ifdef {0}\nkernel void {0}(global char* a, local short* b) {{}}\n#endif\n", name);
    if (trial.text.empty())
        return {};
    try {
        return list_symbols(target, build_unit(target, trial, "", caller).handle.get(), caller);
    } catch (const BuildError&) {
        return {};
    }
}

} // namespace

std::string_view unprefixed(std::string_view symbol) {
    constexpr std::string_view prefix = "_cl_";
    return symbol.substr(symbol.starts_with(prefix) ? prefix.size() : 0);
}

// A program from source or SPIR-V belongs to all the devices of its context. Intel's GPU driver
// lists the kernels of the first, which has none if the build was for another, and its older
// versions count them so for clCreateKernelsInProgram too. It does make a kernel by name. A copy
// from the binary belongs to one device, so its list is right.
std::vector<std::string> list_symbols(const Target& target, cl_program program, Caller caller) {
    auto symbols = reported_symbols(program, caller);
    if (!symbols.empty() || place_in(target, program, caller) == 0)
        return symbols;
    const Built copy = build_binary(target, binary_of(target, program, caller), "", caller);
    return reported_symbols(copy.handle.get(), caller);
}

std::map<std::string, std::string, std::less<>>
by_source_name(const Target& target, const std::vector<std::string>& symbols, Caller caller) {
    const auto renamed = renamed_among(target, symbols, caller);
    std::map<std::string, std::string, std::less<>> named;
    for (const auto& symbol : symbols) {
        // After an #undef, a source can have both `step` and `_cl_step`.
        const bool restore = std::ranges::count(renamed, symbol) != 0 &&
                             std::ranges::count(symbols, unprefixed(symbol)) == 0;
        named.emplace(restore ? unprefixed(symbol) : symbol, symbol);
    }
    return named;
}

} // namespace clinch::inline v1::detail
