#include "compile/saving.hpp"

#include "driver/fail.hpp"

namespace clinch::inline v1::detail {

std::string identity_of(const Device& device, Caller caller) {
    return fmt::format("{} ({}), on {} ({}), driver {}", device.name(),
                       device.info<CL_DEVICE_VERSION>(caller), device.platform().name(),
                       device.platform().info<CL_PLATFORM_VERSION>(caller),
                       device.driver_version(caller));
}

Artifact describe_build(const Executable& executable, Caller caller) {
    return {identity_of(executable.target.device, caller),
            executable.flags.value_or(""),
            executable.built.log,
            {},
            {}};
}

Artifact to_artifact(const Executable& executable, const Signatures& by_name, Caller caller) {
    Artifact artifact = describe_build(executable, caller);
    for (const auto& [name, signature] : by_name)
        artifact.signatures[executable.symbol_of(name)] = signature;
    artifact.binary = binary_of(executable.target, executable.built.handle.get(), caller);
    return artifact;
}

std::optional<Executable> from_artifact(const Target& target, Artifact artifact, Caller caller) {
    Built built;
    try {
        built = build_binary(target, artifact.binary, artifact.flags, caller);
    } catch (const Error&) {
        if (!driver_alive()) // the binary is not to blame
            throw;
        return std::nullopt;
    }
    built.log = std::move(artifact.log);
    // A user may have saved a binary that has kernels and lists none.
    std::vector<std::string> symbols;
    symbols.reserve(artifact.signatures.size());
    for (const auto& entry : artifact.signatures)
        symbols.push_back(entry.first);
    Executable restored(target, std::move(built), caller, symbols);
    restored.flags = std::move(artifact.flags);
    for (auto& [symbol, parameters] : artifact.signatures)
        restored.given.emplace(restored.name_of(symbol), std::move(parameters));
    return restored;
}

Executable from_saved(const Target& target, std::string_view saved, Caller caller) {
    const auto blob = unseal(saved);
    auto artifact = blob ? Artifact::decode(*blob) : std::nullopt;
    if (!artifact || artifact->binary.empty())
        refuse(CL_INVALID_BINARY, caller,
               "these {} bytes are damaged, or are not from Program::binary()", saved.size());
    if (const auto here = identity_of(target.device, caller); artifact->device != here)
        refuse(CL_INVALID_BINARY, caller, "the binary is for {}, and this is {}; build from source",
               artifact->device, here);
    auto restored = from_artifact(target, std::move(*artifact), caller);
    if (!restored)
        fail(CL_INVALID_BINARY, caller, "the driver of {} rejects the binary; build from source",
             target.device.name());
    return std::move(*restored);
}

} // namespace clinch::inline v1::detail
