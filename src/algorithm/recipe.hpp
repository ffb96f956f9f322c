// The trees of one program, laid out as the steps of a few functions, with the arguments that those
// need. Every primitive's kernel reads and writes its elements through such functions alone.
//
// A recipe is made for each call, so that is quick and writes no text. Its `key` tells all that the
// text rests on, and no number, length or buffer. writer.hpp makes the text if the key is new.
#pragma once

#include "algorithm/checks.hpp"
#include "algorithm/shapes.hpp"

#include <map>

namespace clinch::inline v1::detail::algorithm {

// These bound the text, and keep the arguments within the 1024 bytes that every device takes.
inline constexpr std::size_t most_steps = 4'000, most_buffers = 40;

class Recipe {
public:
    // Where the function's own index stands for a step, or a step has no parameter.
    static constexpr int none = -1;

    // One value. Its operands are earlier steps.
    struct Step {
        const Node* node;
        int position = none;    // the step that says which element it is
        int parameter = none;   // of a buffer or a number
        bool is_place = false;  // it is the position that its node, a shift, reads
        bool varies = false;    // between elements
        bool may_fault = false; // it rests on a position that may be out of range
        SmallVector<int, 4> operands = {};
    };

    enum class Form : std::uint8_t {
        plain, // of the parameters and an index
        wide,  // the same, and if the shape has lanes, once more for those
        pure,  // of its givens alone, and for lanes too
    };

    // Its steps are those from `begin` to `end`, the first of them its givens.
    struct Function {
        const char* name;
        Form form;
        int begin, end, givens, result;
        bool is_lanewise; // each step can be written for lanes
    };

    struct Parameter {
        const Node* number = nullptr;
        RawBuffer buffer = {};
        const TypeInfo* type = nullptr;
        bool written = false;
        bool anywhere = false; // it is used at other elements than the function's own
        int same_as = none;    // the written parameter that serves for it too
        std::optional<std::size_t> spilled = {}; // a number's offset in the buffer of those
    };

    Recipe(const Call& from, const Queue& on);

    void add(const char* name, Form form, std::initializer_list<Tree> givens, const Tree& result,
             std::span<const Tree> stores = {});
    // After the last function. If a buffer is written where other work-items read it, this enqueues
    // a copy for them to read. So no two parameters that matter overlap.
    void seal();

    const Step& step_at(int id) const { return steps[static_cast<std::size_t>(id)]; }
    // `size` is that of the elements that a kernel holds.
    Burden burden(std::size_t size) const;
    // In the order of the parameters, then the spilled numbers, and last a place for the report.
    std::vector<Arg> arguments() const;

    const Call call;
    const Queue queue;
    std::vector<Step> steps;
    SmallVector<Function, 5> functions;
    std::vector<Parameter> parameters;
    RawBuffer spill; // the numbers that are no arguments
    bool has_checks = false;
    std::string key;

private:
    int visit(const Tree& tree, int position);
    int lay_out(const Node& node, int position);
    int place_of(const Node& shift, int position);
    int push(Step&& step);
    int parameter_for(const Step& step);
    bool is_lanewise(const Step& step) const;
    void separate(Parameter& read);
    void spill_numbers();

    SmallVector<Tree, 8> roots_;                      // which keep the steps' nodes alive
    std::map<std::pair<const Node*, int>, int> done_; // of the function at hand
    std::map<std::array<cl_long, 3>, int> places_;    // the same: by start, offset and length
    bool has_gather_ = false;
    std::size_t buffers_ = 0;
};

// Adds the bytes of plain values to a key.
template <class... T>
void extend(std::string& key, const T&... values) {
    static_assert((std::has_unique_object_representations_v<T> && ...));
    std::array<char, (sizeof(T) + ...)> bytes; // NOLINT(*-member-init,bugprone-sizeof-expression)
    char* next = bytes.data();
    ((next = std::copy_n(reinterpret_cast<const char*>(&values), sizeof(T), next)),
     ...); // NOLINT(bugprone-sizeof-expression)
    key.append(bytes.data(), bytes.size());
}

inline void extend_by_text(std::string& key, std::string_view text) {
    extend(key, text.size());
    key += text;
}

} // namespace clinch::inline v1::detail::algorithm
