// What the algorithms share: the choice of kernels for a device, and the split of the work.
#pragma once

#include "algorithm/shapes.hpp"

#include <clinch/algorithm.hpp>

namespace clinch::inline v1::detail::algorithm {

constexpr std::size_t divide_up(std::size_t n, std::size_t step) { return (n + step - 1) / step; }

// `count` spans of `length` elements, of which the last may be shorter.
struct Spans {
    std::size_t count, length;
    // Whether they are too many for a kernel to loop over, so that their totals must be
    // scanned first. Kernels know this as SCANNED.
    bool many = false;
};

// What stands before the kernels: the declarations of types, and then text. The text is gathered in
// one string, since each piece that is given to BuildOptions costs every call its checks.
struct Prelude {
    BuildOptions types;
    std::string text;
};

// One call of an algorithm, on the queue of its first buffer.
class Plan {
public:
    Plan(const Array& first, Caller caller);

    Method method() const { return method_; }
    Caller caller() const { return caller_; }

    // The shape, with at most so many rows if the array is short.
    Shape fit(Shape shape, std::size_t rows) const {
        if (method_ == Method::warps && length_ <= longest_light)
            shape.rows = std::min(shape.rows, rows);
        return shape;
    }

    // The program for the method, with the shape as macros after the prelude.
    Program build(const Embedded& serial, const Embedded& groups, Shape shape,
                  Prelude prelude) const;
    // One of its kernels. Notes whether the device can run its groups.
    Kernel kernel(const Program& program, std::string_view name);

    // Calls `make`, which gets kernels. If their groups are too large for the device, turns to the
    // serial method and calls it again.
    template <class Make>
    auto prepare(Make make) {
        auto made = make();
        if (!too_large_)
            return made;
        method_ = Method::serial;
        return make();
    }

    // Enough spans of whole tiles to keep the device busy.
    Spans split(std::size_t n, Shape shape) const;

    template <class... Args>
    void launch(const Kernel& kernel, std::size_t groups, const Args&... args) const {
        kernel(Launch(groups * kernel.limits().required_group[0], caller_), typed(args)...);
    }
    template <class T = cl_uchar>
    Buffer<T> temporary(std::size_t count) const {
        return engine_.buffer<T>(count, uninitialized, Access::read_write, caller_);
    }
    template <class T>
    Buffer<T> zeroed(std::size_t count) const {
        return engine_.buffer<T>(count, Access::read_write, caller_);
    }

private:
    // A launch must know the type of the elements, to see that they are aligned.
    static Arg typed(const Array& array) {
        return {Arg::Kind::buffer, array.type, raw_of(array.bytes).state.get()};
    }
    template <class T>
    static const T& typed(const T& other) {
        return other; // NOLINT(bugprone-return-const-ref-from-parameter)
    }
    bool short_spans() const { return engine_.device().kind() == DeviceKind::software; }

    Engine engine_;
    Caller caller_;
    Method method_;
    std::size_t length_;
    bool too_large_ = false;
};

// The unsigned integer type of so many bytes: 1, 2, 4 or 8.
const TypeInfo& unsigned_type(std::size_t size);
inline bool is_floating(const TypeInfo& type) {
    return type.base == Base::f32 || type.base == Base::f64;
}

} // namespace clinch::inline v1::detail::algorithm
