#pragma once

#include <clinch/driver/error.hpp>

#include <memory>
#include <utility>

namespace clinch::inline v1::detail {

// `code` is the one for a bad raw handle of that kind.
[[noreturn]] CLINCH_API void refuse_empty(cl_int code, Caller caller);

// A pointer that throws if it is followed while it is null.
template <class State, cl_int code>
struct Checked : std::shared_ptr<State> {
    // The default is no place, for accessors that take no Caller.
    State& follow(Caller caller = std::source_location()) const {
        if (this->get() == nullptr)
            refuse_empty(code, caller);
        return *this->get();
    }
    State& operator*() const { return follow(); }
    State* operator->() const { return &follow(); }
};

// The base of the shared handles. A move copies, so only a default-made one is empty.
template <class State, cl_int code>
class Object {
public:
    Object() = default;
    explicit Object(std::shared_ptr<State> state) noexcept : state_{std::move(state)} {}
    Object(const Object&) = default;
    Object& operator=(const Object&) = default;
    ~Object() = default;

    explicit operator bool() const noexcept { return state_.get() != nullptr; }

    friend State& state_of(const Object& object) { return *object.state_; }
    friend State& state_of(const Object& object, Caller caller) {
        return object.state_.follow(caller);
    }
    friend const std::shared_ptr<State>& share(const Object& object) noexcept {
        return object.state_;
    }

protected:
    Checked<State, code> state_;
};

} // namespace clinch::inline v1::detail
