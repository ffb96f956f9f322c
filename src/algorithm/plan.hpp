// What the primitives share: the choice of kernels for a device, and the split of the work.
#pragma once

#include "algorithm/recipe.hpp"

namespace clinch::inline v1::detail::algorithm {

// `count` spans of `length` elements, of which the last may be shorter.
struct Spans {
    std::size_t count, length;
    // Whether they are too many for a kernel to loop over, so that their totals must be
    // scanned first. Kernels know this as SCANNED.
    bool many = false;
};

// A number or a text that a primitive's kernels know by this name.
struct Macro {
    const char* name;
    std::size_t number;
    std::string_view text = {};
};

// Whether it is a CPU on which every primitive is `serial`, with at most a span for each core.
bool has_long_spans(const Device& device, Caller caller);

// A primitive's program for one recipe, which it must not outlive.
class Plan {
public:
    struct Request {
        Primitive primitive;
        const Embedded &serial, &groups; // NOLINT(*-avoid-const-or-ref-data-members)
        Burden burden;
        std::size_t length;
    };
    // Builds the program, unless the context has it. The recipe must be sealed.
    Plan(const Recipe& recipe, const Request& request, std::initializer_list<Macro> macros = {});

    Method method() const { return method_; }
    const Shape& shape() const { return shape_; }
    Kernel kernel(std::string_view name) const {
        return program_.kernel(name, recipe_.call.caller).as_written();
    }

    // Enough spans of whole tiles to keep the device busy.
    Spans split(std::size_t n, std::size_t most = most_spans) const {
        return split(n, shape_, most);
    }
    Spans split(std::size_t n, const Shape& shape, std::size_t most = most_spans) const;
    // For work that shares nothing: in groups, a span for each tile.
    Spans tiles(std::size_t n) const;

    // With the recipe's arguments, and then these.
    template <class... Args>
    void launch(const Kernel& kernel, std::size_t groups, const Args&... args) const {
        std::vector<Arg> all = recipe_.arguments();
        (all.push_back(typed(args)), ...);
        launch_with(kernel, groups, all, sizeof...(args));
    }

private:
    // A launch must know the type of the elements, to see that they are aligned.
    static Arg typed(const Array& array) {
        return {Arg::Kind::buffer, array.type, array.bytes.state.get()};
    }
    template <class T>
    static Arg typed(const T& other) {
        return to_arg(other);
    }
    void build(const Request& request, std::initializer_list<Macro> macros);
    bool fits_device() const;
    void launch_with(const Kernel& kernel, std::size_t groups, std::span<Arg> all,
                     std::size_t own) const;

    const Recipe& recipe_; // NOLINT(*-avoid-const-or-ref-data-members)
    bool short_spans_;
    Method method_;
    Shape shape_{1, 1};
    Program program_;
};

} // namespace clinch::inline v1::detail::algorithm
