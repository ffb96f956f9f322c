#include "algorithm/writer.hpp"

#include "algorithm/declarations.hpp"
#include "algorithm/faults.hpp"
#include "algorithm/statements.hpp"
#include "algorithm/text.hpp"

namespace clinch::inline v1::detail::algorithm {
namespace {

constexpr std::string_view always_inline = "static inline __attribute__((always_inline))";

class Writer {
    using Step = Recipe::Step;
    using Function = Recipe::Function;

public:
    Writer(const Recipe& recipe, Method method, std::size_t width)
        : recipe_(recipe), steps_(recipe, method, width), width_(width) {}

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
        std::string text;
        for (int id = 0; id < std::ssize(recipe_.steps); ++id)
            if (const Node& node = *recipe_.step_at(id).node; node.kind == Kind::formula)
                text += function_of(node, Statements::formula_name(id), recipe_.queue.device(),
                                    recipe_.call.caller);
        text += steps_.spelling.typedefs + functions_ + types.ending;
        const auto leading = std::ranges::find_if(recipe_.steps, [](const Step& step) {
            return step.node->kind == Kind::array && step.position == Recipe::none;
        });
        const bool leads = leading != recipe_.steps.end();
        text += fmt::format("#define PARAMETERS {}\n#define ARGUMENTS {}\n#define CHECKS {:d}\n"
                            "#define LEADING {}\n#define LEADING_SIZE {}",
                            parameters_, arguments_, recipe_.has_checks,
                            leads ? steps_.parameter(*leading) : "0",
                            leads ? leading->node->type->size : 0);
        return types.options.preamble(text, recipe_.call.caller);
    }

private:
    const TypeInfo& type_at(int id) const { return *recipe_.step_at(id).node->type; }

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

    std::string given_list(const Function& function,
                           const std::function<std::string(const Node&)>& each) const {
        return listed(static_cast<std::size_t>(function.givens), [&](std::size_t i) {
            return each(*recipe_.step_at(function.begin + static_cast<int>(i)).node);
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
                       return steps_.spelling.name_of(*given.type, wide) + ' ' + given.text;
                   }));
        return fmt::format("{} {} clinch_{}{}({}) {{\n", always_inline,
                           function.result != Recipe::none
                               ? steps_.spelling.name_of(type_at(function.result), wide)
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
            // Places come first, so that lanes have one way out: from `first` to `last`, all are
            // inside. Stores come last, so that all steps see what the buffers held before.
            std::string early, late, stores;
            bool has_places = false;
            std::vector<int> roots;
            for (int id = function.begin; id < function.end; ++id) {
                const Step& step = recipe_.step_at(id);
                (wide && (step.is_place || !step.varies) ? early : late) +=
                    steps_.statement(id, wide);
                has_places = has_places || (wide && step.is_place);
                if (step.node->kind == Kind::store)
                    stores += steps_.store(id, wide);
                if (step.node->kind == Kind::store || id == function.result)
                    roots.push_back(id);
            }
            if (has_places)
                early = fmt::format("long first = 0, last = INT_MAX;\n{}"
                                    "if ((long)i < first | (long)i > last) {{ {} }}\n",
                                    early, singly);
            body = early + late;
            body += stores + steps_.reports(function, roots);
            body += gives ? fmt::format("return {};\n", steps_.value(function.result, wide)) : "";
        }
        functions_ += head(function, suffix, wide) + body + "}\n";
        if (!gives)
            return;
        const TypeInfo& type = type_at(function.result);
        functions_ += fmt::format("typedef {} clinch_{}{}_type;\n",
                                  steps_.spelling.name_of(type, wide), function.name, suffix);
        if (wide && function.form == Recipe::Form::wide) {
            functions_ +=
                fmt::format("{} void clinch_{}_unpack({} lanes, {}* each) {{\n", always_inline,
                            function.name, steps_.spelling.name_of(type, true), type.name);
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
            body += fmt::format(
                "return {};\n",
                steps_.spelling.spread(type_at(function.result), width_,
                                       [](std::size_t k) { return fmt::format("each[{}]", k); }));
        functions_ += head(function, "_singly", true) + body + "}\n";
    }

    const Recipe& recipe_; // NOLINT(*-avoid-const-or-ref-data-members)
    Statements steps_;
    std::size_t width_;
    std::string parameters_, arguments_, functions_;
};

} // namespace

BuildOptions write_recipe(const Recipe& recipe, Method method, std::size_t width) {
    return Writer(recipe, method, width).write();
}

} // namespace clinch::inline v1::detail::algorithm
