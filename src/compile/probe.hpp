// Drivers name a typedef or a struct and say no more. The compiler knows the rest, so it is asked:
// the source is built once more, apart, with a kernel that writes the answers to a buffer.
#pragma once

#include "compile/answers.hpp"
#include "compile/executable.hpp"

namespace clinch::inline v1::detail {

class Prober {
public:
    // The program is from `unit`, from `objects`, or with neither of unknown source. It keeps
    // references to all three.
    Prober(const Executable& executable, const Key& key, const std::optional<Unit>& unit,
           const Objects& objects)
        : executable_(executable), key_(key), unit_(unit), objects_(objects) {}

    // With typedefs and structs resolved.
    Signature signature(const std::string& kernel, Caller caller);
    // The same if the probe has been made; this never compiles or waits.
    Signature signature_so_far(const std::string& kernel, Caller caller);
    // The first difference between a struct in the kernel's source and those of a described
    // struct's members that it has too, or an empty string.
    std::string compare_fields(const std::string& kernel, const std::string& type,
                               std::span<const Field> fields, Caller caller);

private:
    bool has_whole_source() const { return unit_ && unit_->complete; }
    const ObjectCode* object_with(const std::string& kernel) const;
    const Unit* source_of(const std::string& kernel) const;
    // A probe costs a build, so one serves all the kernels of a unit: they share a batch.
    std::string batch_of(const std::string& kernel) const { return unit_ ? "" : kernel; }
    Signature unprobed(const std::string& kernel, Caller caller) const;
    Signatures probe_batch(const std::string& kernel, Caller caller);
    void resolve(const std::string& kernel, std::vector<Parameter*> parameters, Caller caller);
    // The values of constant expressions after the source, or nothing if they do not compile.
    std::optional<std::vector<cl_ulong>>
    evaluate(const std::string& kernel, const std::vector<std::string>& expressions, Caller caller);
    // The bytes that the probe `tail` writes, or none if it does not compile.
    std::string build_and_run(const ObjectCode* home, const std::string& tail, std::size_t count,
                              Caller caller) const;

    const Executable& executable_;
    Key key_;
    const std::optional<Unit>& unit_;
    const Objects& objects_;
    Answers<std::string, Signatures> batches_;
    Answers<Key, std::string> probes_;
};

} // namespace clinch::inline v1::detail
