// Step n becomes the variable `vn`. If it may rest on a position out of range, `fn` is 0 or else
// one more than the number of the check that failed. A choice passes on only the fault of the side
// that it takes, and a function reports the one that reaches its end.
//
// In lanes, a step that varies is a vector of neighbouring elements, and a position is that of the
// first. Where that cannot be written, or a shift passes an end, the lanes go one by one.
#include "algorithm/writer.hpp"

#include "algorithm/declarations.hpp"
#include "algorithm/faults.hpp"
#include "algorithm/text.hpp"
#include "compile/types.hpp"

#include <fmt/ranges.h>

#include <set>

namespace clinch::inline v1::detail::algorithm {
namespace {

constexpr std::string_view always_inline = "static inline __attribute__((always_inline))";

template <class Each>
std::string listed(std::size_t count, Each each) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i)
        text += fmt::format("{}{}", i == 0 ? "" : ", ", each(i));
    return text;
}

std::string literal_of(const TypeInfo& type, std::string_view bytes) {
    if (is_scalar(type))
        return fmt::format("({}){}", type.name, literal(type, bytes.data()));
    std::vector<std::string> values;
    for (const Part& part : parts_of(type)) {
        const std::string_view own = bytes.substr(part.offset, part.type->size);
        if (!is_record(type))
            values.push_back(literal_of(*part.type, own));
        else if (values.empty() || own.find_first_not_of('\0') != std::string_view::npos)
            values.push_back(part.path + " = " + literal_of(*part.type, own));
    }
    return is_record(type) ? fmt::format("({}){{{}}}", type.name, fmt::join(values, ", "))
                           : fmt::format("({})({})", type.name, fmt::join(values, ", "));
}

class Writer {
    using Step = Recipe::Step;
    using Function = Recipe::Function;

public:
    Writer(const Recipe& recipe, Method method, std::size_t width)
        : recipe_(recipe), method_(method), width_(width) {}

    BuildOptions write() {
        Declarations types(recipe_);
        list_parameters();
        for (const Function& function : recipe_.functions) {
            write_function(function, false);
            if (width_ == 1 || function.form == Recipe::Form::plain)
                continue;
            if (function.form == Recipe::Form::wide)
                write_singly(function);
            write_function(function, true);
        }
        std::string text = formulas_ + lane_types_ + functions_ + types.ending;
        const auto leading = std::ranges::find_if(recipe_.steps, [](const Step& step) {
            return step.node->kind == Kind::array && step.position == Recipe::none;
        });
        const bool leads = leading != recipe_.steps.end();
        text +=
            fmt::format("#define PARAMETERS {}\n#define ARGUMENTS {}\n#define CHECKS {:d}\n"
                        "#define LEADING {}\n#define LEADING_SIZE {}",
                        parameters_, arguments_, recipe_.has_checks,
                        leads ? parameter(*leading) : "0", leads ? leading->node->type->size : 0);
        return types.options.preamble(text, recipe_.call.caller);
    }

private:
    const Step& step_at(int id) const { return recipe_.steps[static_cast<std::size_t>(id)]; }
    const TypeInfo& type_at(int id) const { return *step_at(id).node->type; }

    void list_parameters() {
        const char* alone =
            faults_of(recipe_.queue.device()).runs_little_optimised_code ? "" : " restrict";
        const auto add = [&](std::string_view type, std::string_view name) {
            parameters_ += fmt::format("{} {}, ", type, name);
            arguments_ += fmt::format("{}, ", name);
        };
        for (std::size_t i = 0; i < recipe_.parameters.size(); ++i) {
            const Recipe::Parameter& each = recipe_.parameters[i];
            if (!each.spilled && each.same_as == Recipe::none)
                add(each.number != nullptr
                        ? std::string(each.type->name)
                        : fmt::format("global {}void*{}", each.written ? "" : "const ", alone),
                    fmt::format("p{}", i));
        }
        if (recipe_.spill.state)
            add(fmt::format("global const uchar*{}", alone), "spilled");
        if (recipe_.has_checks)
            add("global long*", "report");
    }

    std::string parameter(const Step& step) const {
        const int same = recipe_.parameters[static_cast<std::size_t>(step.parameter)].same_as;
        return fmt::format("p{}", same != Recipe::none ? same : step.parameter);
    }

    // The type's name, for one element or for lanes of them.
    std::string name_of(const TypeInfo& type, bool wide) {
        if (!wide)
            return std::string(type.name);
        if (!is_record(type))
            return fmt::format("{}{}", type.name, width_);
        std::string name = fmt::format("clinch_lanes_of_{}", type.name);
        if (made_types_.insert(name).second) {
            std::string members;
            for (const Field& field : type.fields)
                members += fmt::format("{} {}; ", name_of(*field.type, true), field.name);
            lane_types_ += fmt::format("typedef struct {{ {}}} {};\n", members, name);
        }
        return name;
    }

    // Lanes from the elements `each(k)`, or if `count` is 1, from one element for all.
    std::string spread(const TypeInfo& type, std::size_t count,
                       const std::function<std::string(std::size_t)>& each) {
        if (!is_record(type))
            return fmt::format("({})({})", name_of(type, true), listed(count, each));
        const std::string members = listed(type.fields.size(), [&](std::size_t i) {
            const Field& field = type.fields[i];
            return spread(*field.type, count,
                          [&](std::size_t k) { return each(k) + '.' + field.name; });
        });
        return fmt::format("({}){{{}}}", name_of(type, true), members);
    }

    static std::string lane_of(const TypeInfo& type, const std::string& lanes, std::size_t k) {
        if (!is_record(type))
            return fmt::format("{}.s{:x}", lanes, k);
        return fmt::format("({}){{{}}}", type.name, listed(type.fields.size(), [&](std::size_t i) {
                               const Field& field = type.fields[i];
                               return fmt::format(
                                   ".{} = {}", field.name,
                                   lane_of(*field.type, lanes + '.' + field.name, k));
                           }));
    }

    std::string value(int id, bool wide) {
        const auto name = [&](std::size_t /*lane*/) { return fmt::format("v{}", id); };
        return wide && !step_at(id).varies ? '(' + spread(type_at(id), 1, name) + ')' : name(0);
    }
    std::string fault(int id) const { return step_at(id).may_fault ? fmt::format("f{}", id) : "0"; }
    static std::string position(const Step& step) {
        return step.position == Recipe::none ? "i" : fmt::format("v{}", step.position);
    }

    std::string expand(std::string_view code, int id, bool wide) {
        const Step& step = step_at(id);
        const TypeInfo& type = *step.node->type;
        const auto operand = [&](std::size_t i) { return value(step.operands.begin()[i], wide); };
        std::string text;
        for (std::size_t at = code.find('$'); at != std::string_view::npos; at = code.find('$')) {
            text += code.substr(0, at);
            code.remove_prefix(at + 1);
            const std::string_view digits = code.substr(0, code.find_first_not_of("0123456789"));
            switch (code.front()) {
            case '*': text += listed(step.operands.size(), operand); break;
            case 'F': text += expand(step.node->text, id, wide); break;
            case 'V': text += fmt::format("v{}", id); break;
            case 'T': text += name_of(type, wide); break;
            case 'P': text += builtin(type.base).name; break;
            case 'U': text += name_of(unsigned_like(type), wide); break;
            case 'I': text += name_of(signed_like(type), wide); break;
            default: text += operand(std::stoul(std::string(digits)));
            }
            code.remove_prefix(std::max<std::size_t>(digits.size(), 1));
        }
        return text.append(code);
    }

    // The memory of an array's or a store's step, to read or to assign to. Lanes are aligned only
    // on a GPU, and there only at the function's own index. Some drivers for CPUs split vload and
    // vstore into single elements, and none splits a packed struct.
    std::string element(const Step& step, const std::string& index, bool wide) {
        const TypeInfo& type = *step.node->type;
        const char* space = step.node->kind == Kind::store ? "global" : "global const";
        const std::string address =
            fmt::format("({} {}*){} + {}", space, type.name, parameter(step), index);
        if (wide && method_ == Method::serial) {
            const std::string name = "clinch_unaligned_" + name_of(type, true);
            if (made_types_.insert(name).second)
                lane_types_ +=
                    fmt::format("typedef struct __attribute__((packed)) {{ {} lanes; }} {};\n",
                                name_of(type, true), name);
            return fmt::format("(({} {}*)({}))->lanes", space, name, address);
        }
        if (wide && step.position != Recipe::none)
            return fmt::format("vload{}(0, {})", width_, address);
        return fmt::format("*({} {}*)({})", space, name_of(type, wide), address);
    }

    std::string expression(int id, bool wide) {
        const Step& step = step_at(id);
        const Node& node = *step.node;
        const auto at_byte = [&](const std::string& buffer, std::size_t offset) {
            return fmt::format("*(global const {}*)((global const uchar*){} + {})", node.type->name,
                               buffer, offset);
        };
        switch (node.kind) {
        case Kind::array: return element(step, position(step), wide);
        case Kind::scalar: return at_byte(parameter(step), node.offset);
        case Kind::number: {
            const auto spilled =
                recipe_.parameters[static_cast<std::size_t>(step.parameter)].spilled;
            return spilled ? at_byte("spilled", *spilled) : parameter(step);
        }
        case Kind::constant: return literal_of(*node.type, node.text);
        case Kind::given: return node.text;
        case Kind::index:
            return fmt::format("(uint){}{}", position(step),
                               wide
                                   ? " + " + spread(*node.type, width_,
                                                    [](std::size_t k) { return std::to_string(k); })
                                   : "");
        case Kind::formula: {
            const std::string name = fmt::format("clinch_formula{}", id);
            if (made_types_.insert(name).second)
                formulas_ += function_of(node, name, recipe_.queue.device(), recipe_.call.caller);
            return expand(name + "($*)", id, false);
        }
        case Kind::shift:
            return expand(wide ? "$1" : fmt::format("inside{} ? $1 : $2", *step.operands.begin()),
                          id, wide);
        default: return expand(wide ? node.code.lanes : node.code.one, id, wide);
        }
    }

    std::string first_fault(std::span<const int> ids, std::string otherwise) const {
        for (auto id = ids.rbegin(); id != ids.rend(); ++id)
            if (step_at(*id).may_fault)
                otherwise = fmt::format("f{0} != 0 ? f{0} : {1}", *id, otherwise);
        return '(' + otherwise + ')';
    }

    std::string fault_expression(int id) const {
        const Step& step = step_at(id);
        const std::span<const int> of(step.operands.begin(), step.operands.end());
        if (step.node->kind == Kind::check)
            return first_fault(of, fmt::format("v{} ? 0 : {}", of[2], id + 1));
        if (step.node->kind == Kind::choice || step.node->kind == Kind::shift)
            return first_fault(of.first(1),
                               fmt::format("{}{} ? {} : {}",
                                           step.node->kind == Kind::shift ? "inside" : "v", of[0],
                                           fault(of[1]), fault(of[2])));
        if (step.node->kind == Kind::store && of.size() > 1)
            return first_fault(of.last(1),
                               fmt::format("v{} ? {} : 0", of[2], first_fault(of.first(2), "0")));
        return first_fault(of, "0");
    }

    std::string statement(int id, bool in_lanes) {
        const Step& step = step_at(id);
        const bool wide = in_lanes && step.varies;
        if (step.is_place)
            return fmt::format(
                "const long place{0} = (long){1} + v{2};\n"
                "const bool inside{0} = place{0} >= 0 & place{0} + {3} <= v{4};\n"
                "const size_t v{0} = {5};\n",
                id, position(step), step.operands.begin()[0], wide ? width_ : 1,
                step.operands.begin()[1],
                fmt::format(fmt::runtime(wide ? "place{0}" : "inside{0} ? place{0} : 0"), id));
        std::string text;
        if (step.node->kind != Kind::store) {
            const std::string code = expression(id, wide), type = name_of(*step.node->type, wide);
            text = code.front() == '{' ? fmt::format("{} v{};\n{}\n", type, id, code)
                                       : fmt::format("const {} v{} = {};\n", type, id, code);
        }
        return step.may_fault
                   ? text + fmt::format("const uint f{} = {};\n", id, fault_expression(id))
                   : text;
    }

    std::string store(int id, bool wide) {
        const Step& step = step_at(id);
        const int* of = step.operands.begin();
        if (step.operands.size() == 1)
            return fmt::format("{} = {};\n", element(step, "i", wide), value(of[0], wide));
        return fmt::format("if (v{} && {} == 0) {} = v{};\n", of[2], fault(id),
                           element(step, value(of[1], false), false), of[0]);
    }

    // The first work-item to find a fault tells its position and the length.
    std::string reports(const Function& function, std::span<const int> roots) const {
        std::string text;
        for (int id = function.begin; id < function.end; ++id)
            if (const int* of = step_at(id).operands.begin(); step_at(id).node->kind == Kind::check)
                text += fmt::format("if (fault == {}) {{ report[1] = v{}; report[2] = v{}; }}\n",
                                    id + 1, of[0], of[1]);
        return text.empty()
                   ? text
                   : fmt::format("const uint fault = {};\nif (fault != 0 && atomic_xchg((volatile "
                                 "global int*)report, 1) == 0) {{\n{}}}\n",
                                 first_fault(roots, "0"), text);
    }

    std::string given_list(const Function& function,
                           const std::function<std::string(const Node&)>& each) const {
        return listed(static_cast<std::size_t>(function.givens), [&](std::size_t i) {
            return each(*step_at(function.begin + static_cast<int>(i)).node);
        });
    }

    // A call's arguments or a function's parameters. A pure one has only its givens.
    static std::string joined(const Function& function, const std::string& common,
                              const std::string& givens) {
        return function.form == Recipe::Form::pure ? givens
                                                   : common + (givens.empty() ? "" : ", ") + givens;
    }

    std::string head(const Function& function, std::string_view suffix, bool wide) {
        const std::string list =
            joined(function, parameters_ + "size_t i", given_list(function, [&](const Node& given) {
                       return name_of(*given.type, wide) + ' ' + given.text;
                   }));
        return fmt::format("{} {} clinch_{}{}({}) {{\n", always_inline,
                           function.result != Recipe::none ? name_of(type_at(function.result), wide)
                                                           : "void",
                           function.name, suffix, list.empty() ? "void" : list);
    }

    void write_function(const Function& function, bool wide) {
        const bool gives = function.result != Recipe::none;
        const std::string_view suffix = wide ? "_lanes" : "";
        const std::string singly =
            fmt::format("{}clinch_{}_singly({});{}", gives ? "return " : "", function.name,
                        joined(function, arguments_ + 'i',
                               given_list(function, [](const Node& given) { return given.text; })),
                        gives ? "" : " return;");
        std::string body = singly + '\n';
        if (!wide || function.is_lanewise) {
            // Places come first, so that lanes have one way out. Stores come last, so that all
            // steps see what the buffers held before.
            std::string early, late, stores, outside;
            std::vector<int> roots;
            for (int id = function.begin; id < function.end; ++id) {
                const Step& step = step_at(id);
                (wide && (step.is_place || !step.varies) ? early : late) += statement(id, wide);
                if (wide && step.is_place)
                    outside += fmt::format(" | !inside{}", id);
                if (step.node->kind == Kind::store)
                    stores += store(id, wide);
                if (step.node->kind == Kind::store || id == function.result)
                    roots.push_back(id);
            }
            body = early +
                   (outside.empty() ? "" : fmt::format("if (0{}) {{ {} }}\n", outside, singly)) +
                   late;
            body += stores + reports(function, roots);
            body += gives ? fmt::format("return {};\n", value(function.result, wide)) : "";
        }
        functions_ += head(function, suffix, wide) + body + "}\n";
        if (!gives)
            return;
        const TypeInfo& type = type_at(function.result);
        functions_ += fmt::format("typedef {} clinch_{}{}_type;\n", name_of(type, wide),
                                  function.name, suffix);
        if (wide && function.form == Recipe::Form::wide) {
            functions_ += fmt::format("{} void clinch_{}_unpack({} lanes, {}* each) {{\n",
                                      always_inline, function.name, name_of(type, true), type.name);
            for (std::size_t k = 0; k < width_; ++k)
                functions_ += fmt::format("each[{}] = {};\n", k, lane_of(type, "lanes", k));
            functions_ += "}\n";
        }
    }

    // Where it is only for the ends of an array, a rolled loop spares the compiler's time.
    void write_singly(const Function& function) {
        const bool gives = function.result != Recipe::none;
        std::string body;
        const std::string givens = given_list(function, [&](const Node& given) {
            body += fmt::format(
                "const {} each_{}[] = {{{}}};\n", given.type->name, given.text,
                listed(width_, [&](std::size_t k) { return lane_of(*given.type, given.text, k); }));
            return fmt::format("each_{}[k]", given.text);
        });
        if (gives)
            body += fmt::format("{} each[{}];\n", type_at(function.result).name, width_);
        const bool unrolls = !function.is_lanewise && recipe_.burden(1).weight <= heaviest_unrolled;
        body +=
            fmt::format("_Pragma(\"unroll {}\") for (size_t k = 0; k < {}; ++k) {}clinch_{}({});\n",
                        unrolls ? width_ : 1, width_, gives ? "each[k] = " : "", function.name,
                        joined(function, arguments_ + "i + k", givens));
        if (gives)
            body += fmt::format("return {};\n",
                                spread(type_at(function.result), width_,
                                       [](std::size_t k) { return fmt::format("each[{}]", k); }));
        functions_ += head(function, "_singly", true) + body + "}\n";
    }

    const Recipe& recipe_; // NOLINT(*-avoid-const-or-ref-data-members)
    Method method_;
    std::size_t width_;
    std::string parameters_, arguments_, formulas_, lane_types_, functions_;
    std::set<std::string> made_types_; // and the formulas' functions
};

} // namespace

BuildOptions write_recipe(const Recipe& recipe, Method method, std::size_t width) {
    return Writer(recipe, method, width).write();
}

} // namespace clinch::inline v1::detail::algorithm
