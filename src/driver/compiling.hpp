// The times at which a driver may be compiling, and so registering exit handlers (see exit.hpp).
#pragma once

#include "driver/exit.hpp"

#include <optional>

namespace clinch::inline v1::detail {

// Lives around each call of the driver's compiler. Throws if exit has taken that away.
class Compiling {
public:
    explicit Compiling(Caller caller);
    Compiling(const Compiling&) = delete;
    Compiling& operator=(const Compiling&) = delete;
    ~Compiling();

private:
    SignalGuard signals_;
    std::optional<ExitDelay> delay_;
};

// Has the first launches after each build followed until they end.
void follow_launches(Api& table);

} // namespace clinch::inline v1::detail
