// Drivers name a typedef or a struct and say no more. The compiler knows the rest, so it is asked:
// the source is built once more, apart, with a kernel that writes the answers to a buffer.
#include "compile/module.hpp"

#include "compile/lexer.hpp"
#include "driver/fail.hpp"
#include "driver/text.hpp"

#include <algorithm>

namespace clinch::detail {
namespace {

constexpr std::size_t builtin_count = type_names.size() * lane_counts.size();
constexpr cl_ulong void_code = builtin_count + 1;
constexpr cl_ulong sampler_code = builtin_count + 2;

// CLINCH_CODE(T) is 1 + the place of T in the table of type names, or 0 for a struct.
std::string probe_source(const std::vector<std::string>& expressions) {
    std::string text =
        "#line 1 \"<probe>\"\n"
        "#ifdef __cplusplus\n#define CLINCH_IS(A, B) __is_same(A, B)\n"
        "#else\n#define CLINCH_IS(A, B) __builtin_types_compatible_p(A, B)\n#endif\n";
    std::string all = fmt::format(
        "CLINCH_IS(T, signed char) + CLINCH_IS(T, void) * {} + CLINCH_IS(T, sampler_t) * {}",
        void_code, sampler_code);
    for (std::size_t base = 0; base < type_names.size(); ++base) {
        std::string sum = "0";
        for (std::size_t column = 0; column < lane_counts.size(); ++column) {
            text += fmt::format("#ifdef {0}\n#undef {0}\n#endif\n", type_names[base][column]);
            sum += fmt::format(" + CLINCH_IS(T, {}) * {}", type_names[base][column],
                               (base * lane_counts.size()) + column + 1);
        }
        if (const auto kind = static_cast<Base>(base); kind == Base::f16 || kind == Base::f64) {
            text += fmt::format(
                "#ifdef cl_khr_fp{0}\n#pragma OPENCL EXTENSION cl_khr_fp{0} : enable\n"
                "#define CLINCH_FP{0}(T) ({1})\n#else\n#define CLINCH_FP{0}(T) ({2})\n#endif\n",
                8 * base_sizes[base], sum,
                kind == Base::f16 ? sum.substr(0, sum.find('+', 3)) : "0");
            sum = fmt::format("CLINCH_FP{}(T)", 8 * base_sizes[base]);
        }
        all += " + " + sum;
    }
    text += "#define CLINCH_CODE(T) (" + all +
            ")\n__kernel void clinch_probe(__global ulong* clinch_out) {\n";
    for (std::size_t i = 0; i < expressions.size(); ++i)
        text += fmt::format("clinch_out[{}] = {};\n", i, expressions[i]);
    return text + "}\n";
}

TypeInfo type_of_code(cl_ulong code, std::size_t size) {
    if (code == 0 || code > builtin_count)
        return {code == 0 ? Base::record : Base::any, 1, size, "struct"};
    return builtin_type(static_cast<Base>((code - 1) / lane_counts.size()),
                        lane_counts[(code - 1) % lane_counts.size()]);
}

// On a queue of its own, since the user's may be busy or waiting for the user.
std::string run(const Target& target, cl_program program, std::size_t count, Caller caller) {
    constexpr std::string_view tried = "working out a kernel's parameter types";
    const Api& cl = api(caller);
    std::string bytes(count * sizeof(cl_ulong), '\0');
    const auto queue =
        Handle<cl_command_queue>::create(tried, caller, cl.clCreateCommandQueue, target.context,
                                         target.device.native(), cl_command_queue_properties{0});
    const auto kernel =
        Handle<cl_kernel>::create(tried, caller, cl.clCreateKernel, program, "clinch_probe");
    const auto buffer =
        Handle<cl_mem>::create(tried, caller, cl.clCreateBuffer, target.context,
                               cl_mem_flags{CL_MEM_WRITE_ONLY}, bytes.size(), nullptr);
    cl_mem raw = buffer.get();
    constexpr std::size_t one = 1;
    check(cl.clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), static_cast<void*>(&raw)), tried,
          caller);
    check(cl.clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr,
                                    nullptr),
          tried, caller);
    check(cl.clEnqueueReadBuffer(queue.get(), raw, CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                                 nullptr, nullptr),
          tried, caller);
    return bytes;
}

bool has_word(std::string_view text, std::string_view word) {
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next())
        if (token == word)
            return true;
    return false;
}

struct Leaf {
    std::string path; // "position", "inner[0].mass"
    std::size_t offset, bytes;
    const TypeInfo* type;
    std::string element; // the path of the first element
};

void collect_leaves(const TypeInfo& type, const std::string& prefix, std::size_t start,
                    std::vector<Leaf>& leaves) {
    for (const Field& field : type.fields) {
        Leaf leaf{prefix + field.name, start + field.offset, field.type->size, field.type,
                  prefix + field.name};
        for (const std::size_t bound : field.bounds) {
            leaf.element += bound != 0 ? "[0]" : "";
            leaf.bytes *= std::max<std::size_t>(bound, 1);
        }
        leaves.push_back(leaf);
        collect_leaves(*field.type, leaf.element + '.', leaf.offset, leaves);
    }
}

} // namespace

// Typedefs belong to one object's source: the only one that names the kernel, if there is one.
const ObjectCode* Module::object_with(const std::string& kernel) const {
    const auto names_it = [&](const auto& object) { return has_word(object->unit.text, kernel); };
    return std::ranges::count_if(objects_, names_it) == 1
               ? std::ranges::find_if(objects_, names_it)->get()
               : nullptr;
}

std::optional<std::vector<cl_ulong>> Module::evaluate(const std::string& kernel,
                                                      const std::vector<std::string>& expressions,
                                                      Caller caller) {
    const ObjectCode* home = object_with(kernel);
    if (!unit_ && home == nullptr)
        return std::nullopt;
    const std::string tail = probe_source(expressions);
    const Key question = key.with(home != nullptr ? home->unit.text : "").with(tail);
    auto known = probes_.find(question);
    if (known == probes_.end()) {
        auto answer = unit() != nullptr ? cache_load(question) : std::nullopt;
        if (!answer) {
            try {
                Built probe = unit_ ? build_unit(target, *unit_, tail, caller)
                                    : compile_unit(target, home->unit, tail, caller);
                if (home != nullptr) {
                    std::vector<cl_program> parts;
                    parts.reserve(objects_.size());
                    for (const auto& object : objects_)
                        parts.push_back(
                            (object.get() == home ? probe : object->built).handle.get());
                    probe = link_objects(target, parts, caller);
                }
                answer = run(target, probe.handle.get(), expressions.size(), caller);
            } catch (const BuildError& error) {
                if (error.code() != CL_BUILD_PROGRAM_FAILURE &&
                    error.code() != CL_COMPILE_PROGRAM_FAILURE)
                    throw;
                answer = "";
            }
            if (unit() != nullptr)
                cache_store(question, *answer);
        }
        known = probes_.emplace(question, std::move(*answer)).first;
    }
    std::vector<cl_ulong> values(expressions.size());
    if (known->second.size() != values.size() * sizeof(cl_ulong))
        return std::nullopt;
    known->second.copy(reinterpret_cast<char*>(values.data()), known->second.size());
    return values;
}

// One probe for all, or if a type spoils it, as an incomplete one does, one for each half.
void Module::resolve(const std::string& kernel, std::vector<Parameter*> parameters, Caller caller) {
    std::vector<std::string> types(parameters.size());
    std::ranges::transform(parameters, types.begin(), &Parameter::type_expression);
    std::ranges::sort(types);
    types.erase(std::ranges::unique(types).begin(), types.end());
    const auto place = [&](const Parameter* p) {
        return static_cast<std::size_t>(std::ranges::lower_bound(types, p->type_expression()) -
                                        types.begin());
    };
    std::vector<std::string> questions;
    for (const auto& type : types) {
        questions.push_back("CLINCH_CODE(" + type + ')');
        questions.push_back("sizeof(" + type + ')');
    }
    if (const auto answers = evaluate(kernel, questions, caller)) {
        for (Parameter* p : parameters) {
            const std::size_t at = 2 * place(p);
            p->set_type(type_of_code((*answers)[at], static_cast<std::size_t>((*answers)[at + 1])));
            if ((*answers)[at] == sampler_code)
                p->kind = Parameter::Kind::sampler;
        }
    } else if (types.size() > 1) {
        const auto rest = std::ranges::partition(
            parameters, [&](auto* p) { return place(p) < types.size() / 2; });
        resolve(kernel, {parameters.begin(), rest.begin()}, caller);
        resolve(kernel, {rest.begin(), rest.end()}, caller);
    }
}

Signature Module::signature(const std::string& kernel, Caller caller) {
    const std::scoped_lock lock(mutex_);
    const ObjectCode* home = object_with(kernel);
    const Unit* source = unit_ ? &*unit_ : home != nullptr ? &home->unit : nullptr;
    std::vector<Parameter*> open;
    const auto gather = [&](const std::string& name) {
        for (Parameter& p : raw_signature(name, caller)) {
            if (source == nullptr || !p.needs_probe())
                continue;
            const auto bare = p.type_name().substr(p.type_name().starts_with("struct ") ? 7 : 0);
            if (const auto declared = source->declared.find(bare);
                declared != source->declared.end()) {
                p.set_type({Base::record, 1, declared->second, {}});
                p.declared = true;
            } else {
                open.push_back(&p);
            }
        }
    };
    gather(kernel);
    // A probe costs a build, so one serves all the kernels of the source.
    if (!open.empty() && unit_)
        std::ranges::for_each(names_, gather);
    if (!open.empty())
        resolve(kernel, std::move(open), caller);
    return raw_signature(kernel, caller);
}

std::string Module::compare_fields(const std::string& kernel, const Parameter& parameter,
                                   const TypeInfo& host, Caller caller) {
    const std::scoped_lock lock(mutex_);
    // A probe that cannot compile costs time, and makes some drivers print.
    if (unit() != nullptr && !std::ranges::all_of(host.fields, [&](const Field& f) {
            return has_word(unit()->text, f.name);
        }))
        return "";
    std::vector<Leaf> leaves;
    collect_leaves(host, "", 0, leaves);
    const std::string type = parameter.type_expression();
    std::vector<std::string> questions;
    for (const Leaf& leaf : leaves) {
        questions.push_back(fmt::format("__builtin_offsetof({}, {})", type, leaf.path));
        questions.push_back(fmt::format("sizeof((({}*)0)->{})", type, leaf.path));
        questions.push_back(
            fmt::format("CLINCH_CODE(__typeof__((({}*)0)->{}))", type, leaf.element));
    }
    const auto answers = evaluate(kernel, questions, caller);
    for (std::size_t i = 0; answers && i < leaves.size(); ++i) {
        const Leaf& leaf = leaves[i];
        const auto [offset, bytes, code] =
            std::array{(*answers)[3 * i], (*answers)[(3 * i) + 1], (*answers)[(3 * i) + 2]};
        const TypeInfo device = type_of_code(code, 0);
        // A vector and an array of its elements are the same bytes, as are 3- and 4-vectors.
        const bool same_type = device.base == leaf.type->base || leaf.type->is_enum ||
                               device.base == Base::record ||
                               (device.base == Base::f16 && leaf.type->base == Base::u16);
        if (offset != leaf.offset || bytes != leaf.bytes || !same_type)
            return fmt::format("its member {} is {} ({} bytes at offset {}) on the host and {} ({} "
                               "bytes at offset {}) on the device",
                               leaf.path, leaf.type->name, leaf.bytes, leaf.offset, device.name,
                               bytes, offset);
    }
    return "";
}

} // namespace clinch::detail
