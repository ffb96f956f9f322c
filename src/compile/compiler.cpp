#include "compile/compiler.hpp"

#include "compile/include_layout.hpp"
#include "compile/log.hpp"
#include "driver/compiling.hpp"
#include "driver/fail.hpp"
#include "driver/query.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

namespace fs = std::filesystem;

Built conclude(const Target& target, Handle<cl_program> program, std::string log, cl_int code,
               std::string_view name, Caller caller) {
    // The log of a clean build may still tell of the compiler's progress.
    if (code == CL_SUCCESS)
        return {std::move(program), lower(log).contains("warning") ? std::move(log) : ""};
    if (code == CL_OUT_OF_HOST_MEMORY || code == CL_OUT_OF_RESOURCES)
        throw_failure(code, fmt::format("building {}", name), caller);
    throw BuildError(code, fmt::format("{} does not build on {}", name, target.device.name()),
                     log.empty() ? error_meaning(code) : log, caller);
}

Built build(const Target& target, Handle<cl_program> program, const std::string& flags,
            std::string_view name, Caller caller) {
    cl_device_id device = target.device.native();
    const cl_int code =
        api().clBuildProgram(program.get(), 1, &device, flags.c_str(), nullptr, nullptr);
    std::string log = log_of(target, program.get());
    return conclude(target, std::move(program), std::move(log), code, name, caller);
}

Built translate(const Target& target, const Unit& unit, std::string_view tail, bool link,
                Caller caller) try {
    const Api& cl = api(caller);
    const Compiling compiling(caller);
    const IncludeLayout includes(unit, habits_of(target.device));
    const std::string joined = includes.text + std::string(tail);
    const char* text = joined.c_str();
    auto program =
        Handle<cl_program>::create("creating a program", caller, cl.clCreateProgramWithSource,
                                   target.context, 1U, &text, nullptr);
    const std::string flags = unit.flags + includes.flags + (tail.empty() ? "" : " -w");
    cl_device_id device = target.device.native();
    const cl_int code = includes.run([&] {
        return link ? cl.clBuildProgram(program.get(), 1, &device, flags.c_str(), nullptr, nullptr)
                    : cl.clCompileProgram(program.get(), 1, &device, flags.c_str(), 0, nullptr,
                                          nullptr, nullptr, nullptr);
    });
    std::string log = includes.with_real_names(relocate(log_of(target, program.get()), joined));
    return conclude(target, std::move(program), std::move(log), code, unit.name, caller);
} catch (const fs::filesystem_error& error) {
    fail(CL_OUT_OF_RESOURCES, caller, "cannot lay out the includes of {} for the driver: {}",
         unit.name, error.what());
}

} // namespace

std::string log_of(const Target& target, cl_program program) {
    std::string log;
    if (program == nullptr ||
        query_bytes(log, api().clGetProgramBuildInfo, program, target.device.native(),
                    CL_PROGRAM_BUILD_LOG) != CL_SUCCESS)
        return "";
    return tidy_log(clean(log));
}

Built build_unit(const Target& target, const Unit& unit, std::string_view tail, Caller caller) {
    return translate(target, unit, tail, true, caller);
}

Built compile_unit(const Target& target, const Unit& unit, std::string_view tail, Caller caller) {
    return translate(target, unit, tail, false, caller);
}

Built link_objects(const Target& target, const std::vector<cl_program>& objects, Caller caller) {
    require(target.device.info<CL_DEVICE_LINKER_AVAILABLE>(caller), target.device, "linker",
            caller);
    const Compiling compiling(caller);
    cl_device_id device = target.device.native();
    cl_int code = CL_SUCCESS;
    const auto link = [&](const char* flags) {
        return Handle(api().clLinkProgram(target.context, 1, &device, flags,
                                          static_cast<cl_uint>(objects.size()), objects.data(),
                                          nullptr, nullptr, &code));
    };
    // It is no flag of the linker's, yet some drivers keep no argument information without it.
    auto program = link(argument_info_flag);
    if (code == CL_INVALID_LINKER_OPTIONS || code == CL_INVALID_BUILD_OPTIONS)
        program = link("");
    std::string log = log_of(target, program.get());
    return conclude(target, std::move(program), std::move(log), code, "the linked program", caller);
}

Built build_binary(const Target& target, std::string_view binary, const std::string& flags,
                   Caller caller) {
    const Compiling compiling(caller);
    cl_device_id device = target.device.native();
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(std::to_address(binary.begin()));
    return build(target,
                 Handle<cl_program>::create("loading a binary", caller,
                                            api(caller).clCreateProgramWithBinary, target.context,
                                            1U, &device, &size, &bytes, nullptr),
                 flags, "the binary", caller);
}

Built build_il(const Target& target, std::span<const std::byte> il, const std::string& flags,
               Caller caller) {
    const Api& cl = api(caller);
    require(target.device.version() >= Version{2, 1} &&
                target.device.try_info<CL_DEVICE_IL_VERSION>().value_or("").contains("SPIR-V"),
            target.device, "SPIR-V support", caller);
    // Drivers end the process on a broken module, so its frame is checked here: a header, then
    // instructions that each begin with their length, the last of them closing a function.
    constexpr std::size_t header_words = 5;
    constexpr std::uint32_t spirv_magic = 0x07230203;
    constexpr std::uint32_t function_end = 0x10038;
    std::vector<std::uint32_t> words(il.size() / 4);
    std::copy_n(il.begin(), words.size() * 4, reinterpret_cast<std::byte*>(words.data()));
    std::size_t at = header_words;
    while (at < words.size() && words[at] >> 16 != 0)
        at += words[at] >> 16;
    if (il.size() % 4 != 0 || at != words.size() || words[0] != spirv_magic ||
        words.back() != function_end)
        refuse(CL_INVALID_VALUE, caller, "these {} bytes are not a whole SPIR-V module", il.size());
    const Compiling compiling(caller);
    return build(target,
                 Handle<cl_program>::create("loading SPIR-V", caller, cl.clCreateProgramWithIL,
                                            target.context, words.data(), il.size()),
                 flags, "the SPIR-V module", caller);
}

std::size_t place_in(const Target& target, cl_program program, Caller caller) {
    const auto devices = query<std::vector<cl_device_id>>(caller, api(caller).clGetProgramInfo,
                                                          program, CL_PROGRAM_DEVICES);
    return static_cast<std::size_t>(std::ranges::find(devices, target.device.native()) -
                                    devices.begin());
}

std::string binary_of(const Target& target, cl_program program, Caller caller) {
    const auto& get = api(caller).clGetProgramInfo;
    const Compiling compiling(caller); // PoCL compiles the kernels only now
    // The answers have a place for each device of the program, built for or not.
    const auto sizes =
        query<std::vector<std::size_t>>(caller, get, program, CL_PROGRAM_BINARY_SIZES);
    std::vector<std::string> binaries(sizes.size());
    std::vector<char*> places(sizes.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        binaries[i].resize(sizes[i]);
        places[i] = binaries[i].data();
    }
    check(get(program, CL_PROGRAM_BINARIES, places.size() * sizeof(char*),
              static_cast<void*>(places.data()), nullptr),
          "fetching a binary", caller);
    const std::size_t index = sizes.size() == 1 ? 0 : place_in(target, program, caller);
    require(index < binaries.size() && !binaries[index].empty(), target.device,
            "binary for this program", caller);
    return std::move(binaries[index]);
}

} // namespace clinch::inline v1::detail
