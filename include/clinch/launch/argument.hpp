#pragma once

#include <clinch/compile/struct.hpp>
#include <clinch/memory/image.hpp>
#include <clinch/memory/svm.hpp>

namespace clinch::inline v1 {

/// Local memory for each work-group, as a kernel argument.
template <class T>
struct Local {
    std::size_t count; ///< The number of elements.
};

/// `count` elements of local memory, for a `local T*` parameter.
template <class T>
constexpr Local<T> local(std::size_t count) noexcept {
    return {count};
}

/// The type of `unbound`.
struct Unbound {};
/// In `Kernel::bind`, a parameter that each launch still gives.
inline constexpr Unbound unbound;

namespace detail {

// An argument for the length of one call.
struct Arg {
    enum class Kind : std::uint8_t { value, buffer, null, local, image, sampler, svm, unbound };
    Kind kind;
    const TypeInfo* type = nullptr;
    const void* data = nullptr; // the value, the address, or the object's state
    std::size_t count = 0;
};

template <class T>
Arg to_arg(const T& value) {
    return {Arg::Kind::value, &type_of<T>, &value};
}
template <class T>
Arg to_arg(const Buffer<T>& buffer) {
    return {Arg::Kind::buffer, &type_of<T>, raw_of(buffer).state.get()};
}
template <class T>
Arg to_arg(const Local<T>& memory) {
    return {Arg::Kind::local, &type_of<T>, nullptr, memory.count};
}
template <class T>
Arg to_arg(const SvmPointer<T>& pointer) {
    return {Arg::Kind::svm, &type_of<T>, pointer.address};
}
template <class T>
Arg to_arg(const SvmVector<T>& vector) {
    return to_arg(svm(vector.data()));
}
inline Arg to_arg(const Image& image) { return {Arg::Kind::image, nullptr, &state_of(image)}; }
inline Arg to_arg(const Sampler& sampler) {
    return {Arg::Kind::sampler, nullptr, &state_of(sampler)};
}
inline Arg to_arg(std::nullptr_t) { return {Arg::Kind::null}; }
inline Arg to_arg(const Arg& arg) { return arg; }
inline Arg to_arg(Unbound) { return {Arg::Kind::unbound}; }

} // namespace detail

/// Any kernel argument, for lists that are made at run time. It keeps its value alive.
class Argument {
public:
    /// One that is not set yet: `unbound`.
    Argument() = default;
    /// A copy of a number, struct, buffer, image, sampler, `local<T>` or `nullptr`.
    template <class T>
    Argument(const T& value)
        : owner_(std::make_shared<T>(value)),
          arg_(detail::to_arg(*static_cast<const T*>(owner_.get()))) {}
    /// The address of a shared vector's elements, which stay the caller's.
    template <class T>
    Argument(const SvmVector<T>& vector) : arg_(detail::to_arg(vector)) {}

    /// @cond
    friend const detail::Arg& state_of(const Argument& argument) { return argument.arg_; }
    /// @endcond

private:
    std::shared_ptr<const void> owner_;
    detail::Arg arg_{detail::Arg::Kind::unbound};
};

/// The arguments of a launch, as a list.
using Arguments = std::vector<Argument>;

namespace detail {
inline Arg to_arg(const Argument& argument) { return state_of(argument); }
} // namespace detail

} // namespace clinch::inline v1
