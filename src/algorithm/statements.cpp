#include "algorithm/statements.hpp"

namespace clinch::inline v1::detail::algorithm {

std::string Statements::parameter(const Step& step) const {
    const int same = recipe_.parameters[static_cast<std::size_t>(step.parameter)].same_as;
    return fmt::format("p{}", same != Recipe::none ? same : step.parameter);
}

std::string Statements::value(int id, bool wide) {
    const auto name = [&](std::size_t /*lane*/) { return fmt::format("v{}", id); };
    return wide && !recipe_.step_at(id).varies
               ? '(' + spelling.spread(*recipe_.step_at(id).node->type, 1, name) + ')'
               : name(0);
}
std::string Statements::fault(int id) const {
    return recipe_.step_at(id).may_fault ? fmt::format("f{}", id) : "0";
}
std::string Statements::position(const Step& step) {
    return step.position == Recipe::none ? "i" : fmt::format("v{}", step.position);
}

std::string Statements::expand(std::string_view code, int id, bool wide) {
    const Step& step = recipe_.step_at(id);
    const TypeInfo& type = *step.node->type;
    const auto operand = [&](std::size_t i) { return value(step.operands[i], wide); };
    std::string text;
    for (std::size_t at = code.find('$'); at != std::string_view::npos; at = code.find('$')) {
        text += code.substr(0, at);
        code.remove_prefix(at + 1);
        const std::string_view digits = code.substr(0, code.find_first_not_of("0123456789"));
        switch (code.front()) {
        case '*': text += listed(step.operands.size(), operand); break;
        case 'F': text += expand(step.node->text, id, wide); break;
        case 'V': text += fmt::format("v{}", id); break;
        case 'T': text += spelling.name_of(type, wide); break;
        case 'P': text += builtin(type.base).name; break;
        case 'U': text += spelling.name_of(unsigned_like(type), wide); break;
        case 'I': text += spelling.name_of(signed_like(type), wide); break;
        default: text += operand(std::stoul(std::string(digits)));
        }
        code.remove_prefix(std::max<std::size_t>(digits.size(), 1));
    }
    return text.append(code);
}

// The memory of an array's or a store's step, to read or to assign to. Lanes are aligned only
// on a GPU, and there only at the function's own index. Some drivers for CPUs split vload and
// vstore into single elements, and none splits a packed struct.
std::string Statements::element(const Step& step, const std::string& index, bool wide) {
    const TypeInfo& type = *step.node->type;
    const char* space = step.node->kind == Kind::store ? "global" : "global const";
    const std::string address =
        fmt::format("({} {}*){} + {}", space, type.name, parameter(step), index);
    if (wide && method_ == Method::serial)
        return fmt::format("(({} {}*)({}))->lanes", space, spelling.unaligned_name_of(type),
                           address);
    if (wide && step.position != Recipe::none)
        return fmt::format("vload{}(0, {})", spelling.width, address);
    return fmt::format("*({} {}*)({})", space, spelling.name_of(type, wide), address);
}

std::string Statements::expression(int id, bool wide) {
    const Step& step = recipe_.step_at(id);
    const Node& node = *step.node;
    const auto at_byte = [&](const std::string& buffer, std::size_t offset) {
        return fmt::format("*(global const {}*)((global const uchar*){} + {})", node.type->name,
                           buffer, offset);
    };
    switch (node.kind) {
    case Kind::array: return element(step, position(step), wide);
    case Kind::scalar: return at_byte(parameter(step), node.offset);
    case Kind::number: {
        const auto spilled = recipe_.parameters[static_cast<std::size_t>(step.parameter)].spilled;
        return spilled ? at_byte("spilled", *spilled) : parameter(step);
    }
    case Kind::constant: return literal_of(*node.type, node.text);
    case Kind::given: return node.text;
    case Kind::index:
        return fmt::format(
            "({}){}{}", node.type->name, position(step),
            wide ? " + " + spelling.spread(*node.type, spelling.width,
                                           [](std::size_t k) { return std::to_string(k); })
                 : "");
    case Kind::formula: return expand(formula_name(id) + "($*)", id, false);
    case Kind::shift:
        return expand(wide ? "$1" : fmt::format("inside{} ? $1 : $2", *step.operands.begin()), id,
                      wide);
    default: return expand(wide ? node.code.lanes : node.code.one, id, wide);
    }
}

std::string Statements::first_fault(std::span<const int> ids, std::string otherwise) const {
    for (auto id = ids.rbegin(); id != ids.rend(); ++id)
        if (recipe_.step_at(*id).may_fault)
            otherwise = fmt::format("f{0} != 0 ? f{0} : {1}", *id, otherwise);
    return '(' + otherwise + ')';
}

std::string Statements::fault_expression(int id) const {
    const Step& step = recipe_.step_at(id);
    const std::span<const int> of(step.operands.begin(), step.operands.end());
    if (step.node->kind == Kind::check)
        return first_fault(of, fmt::format("v{} ? 0 : {}", of[2], id + 1));
    if (step.node->kind == Kind::choice || step.node->kind == Kind::shift)
        return first_fault(of.first(1), fmt::format("{}{} ? {} : {}",
                                                    step.node->kind == Kind::shift ? "inside" : "v",
                                                    of[0], fault(of[1]), fault(of[2])));
    if (step.node->kind == Kind::store && of.size() > 1)
        return first_fault(of.last(1),
                           fmt::format("v{} ? {} : 0", of[2], first_fault(of.first(2), "0")));
    return first_fault(of, "0");
}

std::string Statements::statement(int id, bool in_lanes) {
    const Step& step = recipe_.step_at(id);
    const bool wide = in_lanes && step.varies;
    if (step.is_place && wide) // which is always counted from the function's own index
        return fmt::format("first = max(first, -v{1}), last = min(last, v{2} - v{1} - {3});\n"
                           "const size_t v{0} = i + v{1};\n",
                           id, step.operands[0], step.operands[1], spelling.width);
    if (step.is_place)
        return fmt::format("const long place{0} = (long){1} + v{2};\n"
                           "const bool inside{0} = place{0} >= 0 & place{0} < v{3};\n"
                           "const size_t v{0} = inside{0} ? place{0} : 0;\n",
                           id, position(step), step.operands[0], step.operands[1]);
    std::string text;
    if (step.node->kind != Kind::store) {
        const std::string code = expression(id, wide),
                          type = spelling.name_of(*step.node->type, wide);
        text = code.front() == '{' ? fmt::format("{} v{};\n{}\n", type, id, code)
                                   : fmt::format("const {} v{} = {};\n", type, id, code);
    }
    return step.may_fault ? text + fmt::format("const uint f{} = {};\n", id, fault_expression(id))
                          : text;
}

std::string Statements::store(int id, bool wide) {
    const Step& step = recipe_.step_at(id);
    const int* of = step.operands.begin();
    if (step.operands.size() == 1)
        return fmt::format("{} = {};\n", element(step, "i", wide), value(of[0], wide));
    return fmt::format("if (v{} && {} == 0) {} = v{};\n", of[2], fault(id),
                       element(step, value(of[1], false), false), of[0]);
}

// The first work-item to find a fault tells its position and the length.
std::string Statements::reports(const Recipe::Function& function,
                                std::span<const int> roots) const {
    std::string text;
    for (int id = function.begin; id < function.end; ++id)
        if (const int* of = recipe_.step_at(id).operands.begin();
            recipe_.step_at(id).node->kind == Kind::check)
            text += fmt::format("if (fault == {}) {{ report[1] = v{}; report[2] = v{}; }}\n",
                                id + 1, of[0], of[1]);
    return text.empty()
               ? text
               : fmt::format("const uint fault = {};\nif (fault != 0 && atomic_xchg((volatile "
                             "global int*)report, 1) == 0) {{\n{}}}\n",
                             first_fault(roots, "0"), text);
}

} // namespace clinch::inline v1::detail::algorithm
