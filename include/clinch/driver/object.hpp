#pragma once

#include <memory>
#include <utility>

namespace clinch::inline v1::detail {

// The base of the shared handles. A move copies, so no object is ever left without its state.
template <class State>
class Object {
public:
    explicit Object(std::shared_ptr<State> state) noexcept : state_(std::move(state)) {}
    Object(const Object&) = default;
    Object& operator=(const Object&) = default;
    ~Object() = default;

    friend State& state_of(const Object& object) noexcept { return *object.state_; }
    friend const std::shared_ptr<State>& share(const Object& object) noexcept {
        return object.state_;
    }

protected:
    std::shared_ptr<State> state_;
};

} // namespace clinch::inline v1::detail
