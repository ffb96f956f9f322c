// From an executable to an artifact and back.
#pragma once

#include "compile/artifact.hpp"
#include "compile/executable.hpp"

namespace clinch::inline v1::detail {

// The text by which an artifact names its device.
std::string identity_of(const Device& device, Caller caller);

// With no binary, and so with only the log to give back.
Artifact describe_build(const Executable& executable, Caller caller);
// Some drivers cannot tell the signatures of a program made from a binary, so they go with it.
Artifact to_artifact(const Executable& executable, const Signatures& by_name, Caller caller);

// Nothing if the driver rejects the binary.
std::optional<Executable> from_artifact(const Target& target, Artifact artifact, Caller caller);
// From a sealed artifact that a user has kept. Throws if it is damaged, foreign or rejected.
Executable from_saved(const Target& target, std::string_view saved, Caller caller);

} // namespace clinch::inline v1::detail
