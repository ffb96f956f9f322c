#include "compile/probe.hpp"

#include "compile/lexer.hpp"
#include "driver/fail.hpp"
#include "driver/text.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

constexpr std::size_t builtin_count = type_names.size() * lane_counts.size();
constexpr cl_ulong void_code = builtin_count + 1;
constexpr cl_ulong sampler_code = builtin_count + 2;
constexpr cl_ulong enum_flag = 128;

// CLINCH_ELEMENT(T) is T without its array bounds, of which it takes off one at a time. Arrays and
// pointers are both of type class 5 (14 in old compilers), and only a pointer has the type of the
// address of what it leads to. Each choice must compile for every T.
constexpr std::string_view element_macros = R"(
#define CLINCH_LEADS(T) (__builtin_classify_type(*(T*)0) == 5 || __builtin_classify_type(*(T*)0) == 14)
#define CLINCH_IS_ARRAY(T) (CLINCH_LEADS(T) && \
    !CLINCH_IS(T, __typeof__(&*__builtin_choose_expr(CLINCH_LEADS(T), *(T*)0, (int*)0))))
#define CLINCH_INNER(T) __typeof__(*__builtin_choose_expr(CLINCH_IS_ARRAY(T), *(T*)0, (T*)0))
#define CLINCH_ELEMENT(T) __typeof__(*({ typedef __typeof__(T) clinch_0; \
    typedef CLINCH_INNER(clinch_0) clinch_1; typedef CLINCH_INNER(clinch_1) clinch_2; \
    typedef CLINCH_INNER(clinch_2) clinch_3; typedef CLINCH_INNER(clinch_3) clinch_4; \
    typedef CLINCH_INNER(clinch_4) clinch_5; (clinch_5*)0; }))
#define CLINCH_CODE(T) ({ typedef T clinch_type; CLINCH_CODE_OF(clinch_type); })
)";

// CLINCH_ATOMICS(T) is the code of the number in an atomic type. The other atomic types are
// typedefs of these.
constexpr std::string_view atomic_macros = R"(
#define CLINCH_ATOMIC(T, A) CLINCH_IS(T, atomic_##A) * CLINCH_PLAIN(A)
#if __OPENCL_C_VERSION__ < 200
#define CLINCH_ATOMICS(T) 0
#else
#define CLINCH_ATOMICS(T) CLINCH_ATOMIC(T, int) + CLINCH_ATOMIC(T, uint) + CLINCH_ATOMIC(T, float) + \
    CLINCH_ATOMIC_LONGS(T) + CLINCH_ATOMIC_DOUBLE(T)
#if defined cl_khr_int64_base_atomics && defined cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CLINCH_ATOMIC_LONGS(T) CLINCH_ATOMIC(T, long) + CLINCH_ATOMIC(T, ulong)
#else
#define CLINCH_ATOMIC_LONGS(T) 0
#endif
#if defined cl_khr_int64_base_atomics && defined cl_khr_int64_extended_atomics && defined cl_khr_fp64
#define CLINCH_ATOMIC_DOUBLE(T) CLINCH_ATOMIC(T, double)
#else
#define CLINCH_ATOMIC_DOUBLE(T) 0
#endif
#endif
)";

std::string element_of(std::string_view type) { return fmt::format("CLINCH_ELEMENT({})", type); }

// CLINCH_CODE(T) is 1 + the place of T in the table of type names, or 0 for a struct.
std::string probe_source(const std::vector<std::string>& expressions) {
    std::string text =
        "#line 1 \"<probe>\"\n"
        "#ifdef __cplusplus\n#define CLINCH_IS(A, B) __is_same(A, B)\n#define CLINCH_C 0\n"
        "#else\n#define CLINCH_C 1\n#define CLINCH_IS(A, B) __builtin_types_compatible_p(A, "
        "B)\n#endif\n";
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
    // An enumeration is compatible with its integer type, and with no other enumeration.
    text += "enum clinch_unsigned { clinch_zero }; enum clinch_signed { clinch_less = -1 };\n"
            "#define CLINCH_PLAIN(T) (" +
            all + ")\n" + std::string(atomic_macros);
    all = fmt::format(
        "CLINCH_PLAIN(T) + CLINCH_ATOMICS(T) + {} * (CLINCH_IS(T, uint) + CLINCH_IS(T, int) - "
        "CLINCH_IS(T, enum clinch_unsigned) - CLINCH_IS(T, enum clinch_signed) > 0) * CLINCH_C",
        enum_flag);
    text += "#define CLINCH_CODE_OF(T) (" + all + ')' + std::string(element_macros) +
            "__kernel void clinch_probe(__global ulong* clinch_out) {\n";
    for (std::size_t i = 0; i < expressions.size(); ++i)
        text += fmt::format("clinch_out[{}] = {};\n", i, expressions[i]);
    return text + "}\n";
}

TypeInfo type_of_code(cl_ulong flagged, std::size_t size) {
    const cl_ulong code = flagged % enum_flag;
    if (code == 0 || code > builtin_count)
        return {code == 0 ? Base::record : Base::any, 1, size, "struct"};
    TypeInfo type = builtin_type(static_cast<Base>((code - 1) / lane_counts.size()),
                                 lane_counts[(code - 1) % lane_counts.size()]);
    type.is_enum = flagged >= enum_flag;
    return type;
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

// Whether a member of the right size has the device's type. A vector is the same bytes as an array
// or a struct of its elements, but a 3-vector only as one of four.
bool same_elements(const Field& field, const TypeInfo& device) {
    const TypeInfo& host = *field.type;
    if (device.base == Base::record)
        return true;
    std::size_t innermost = 0;
    for (const std::size_t bound : field.bounds)
        innermost = bound != 0 ? bound : innermost;
    if (device.lanes == 3 && host.size != device.size && host.size * innermost != device.size)
        return false;
    return consists_of(host, device.base) ||
           ((host.is_enum || device.is_enum) && std::max(host.base, device.base) < Base::f16);
}

bool has_word(std::string_view text, std::string_view word) {
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next())
        if (token == word)
            return true;
    return false;
}

// Whether the text has `name(...) {`.
bool defines_function(std::string_view text, std::string_view name) {
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
        if (token != name || lexer.next() != "(")
            continue;
        for (int depth = 1; depth != 0 && token.kind != Token::Kind::end;) {
            token = lexer.next();
            depth += token == "(" ? 1 : token == ")" ? -1 : 0;
        }
        if (lexer.next() != ";")
            return true;
    }
    return false;
}

} // namespace

// Typedefs belong to one object's source: the only one that defines the kernel, if there is one.
const ObjectCode* Prober::object_with(const std::string& kernel) const {
    const auto names_it = [&](const auto& object) {
        return defines_function(object->unit.text, kernel);
    };
    return std::ranges::count_if(objects_, names_it) == 1
               ? std::ranges::find_if(objects_, names_it)->get()
               : nullptr;
}

const Unit* Prober::source_of(const std::string& kernel) const {
    const ObjectCode* home = object_with(kernel);
    return unit_ ? &*unit_ : home != nullptr ? &home->unit : nullptr;
}

std::string Prober::build_and_run(const ObjectCode* home, const std::string& tail,
                                  std::size_t count, Caller caller) const try {
    const Target& target = executable_.target;
    if (unit_)
        return run(target, build_unit(target, *unit_, tail, caller).handle.get(), count, caller);
    const Built probe = compile_unit(target, home->unit, tail, caller);
    std::vector<cl_program> parts;
    parts.reserve(objects_.size());
    for (const auto& object : objects_)
        parts.push_back((object.get() == home ? probe : object->built).handle.get());
    return run(target, link_objects(target, parts, caller).handle.get(), count, caller);
} catch (const BuildError& error) {
    if (error.code() != CL_BUILD_PROGRAM_FAILURE && error.code() != CL_COMPILE_PROGRAM_FAILURE)
        throw;
    return "";
}

std::optional<std::vector<cl_ulong>> Prober::evaluate(const std::string& kernel,
                                                      const std::vector<std::string>& expressions,
                                                      Caller caller) {
    const ObjectCode* home = object_with(kernel);
    if (!unit_ && home == nullptr)
        return std::nullopt;
    const std::string tail = probe_source(expressions);
    const Key question = key_.with(home != nullptr ? home->unit.text : "").with(tail);
    const std::string& bytes = probes_.get(question, [&] {
        if (auto kept = has_whole_source() ? cache_load(question) : std::nullopt)
            return std::move(*kept);
        std::string answer = build_and_run(home, tail, expressions.size(), caller);
        if (has_whole_source())
            cache_store(question, answer);
        return answer;
    });
    std::vector<cl_ulong> values(expressions.size());
    if (bytes.size() != values.size() * sizeof(cl_ulong))
        return std::nullopt;
    bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
    return values;
}

// One probe for all, or if a type spoils it, as an incomplete one does, one for each half.
void Prober::resolve(const std::string& kernel, std::vector<Parameter*> parameters, Caller caller) {
    // Each with its element: a value has no bounds, and may be of a type that nothing can point to.
    const auto type_of = [](const Parameter* p) {
        const std::string type = p->type_expression();
        return std::pair(type, p->kind == Parameter::Kind::value ? type : element_of(type));
    };
    std::vector<std::pair<std::string, std::string>> types(parameters.size());
    std::ranges::transform(parameters, types.begin(), type_of);
    std::ranges::sort(types);
    types.erase(std::ranges::unique(types).begin(), types.end());
    const auto place = [&](const Parameter* p) {
        return static_cast<std::size_t>(std::ranges::lower_bound(types, type_of(p)) -
                                        types.begin());
    };
    std::vector<std::string> questions;
    for (const auto& [whole, element] : types) {
        questions.push_back("CLINCH_CODE(" + element + ')');
        questions.push_back("sizeof(" + element + ')');
        questions.push_back("sizeof(" + whole + ')');
    }
    if (const auto answers = evaluate(kernel, questions, caller)) {
        for (Parameter* p : parameters) {
            const auto answer = std::span(*answers).subspan(3 * place(p), 3);
            p->set_type(type_of_code(answer[0], static_cast<std::size_t>(answer[1])));
            p->row_size = answer[2] != answer[1] ? static_cast<std::size_t>(answer[2]) : 0;
            if (answer[0] == sampler_code)
                p->kind = Parameter::Kind::sampler;
        }
    } else if (types.size() > 1) {
        const auto rest = std::ranges::partition(
            parameters, [&](auto* p) { return place(p) < types.size() / 2; });
        resolve(kernel, {parameters.begin(), rest.begin()}, caller);
        resolve(kernel, {rest.begin(), rest.end()}, caller);
    }
}

// A struct that came from C++ needs no probe.
Signature Prober::unprobed(const std::string& kernel, Caller caller) const {
    Signature parameters = executable_.signature(kernel, caller);
    const Unit* source = source_of(kernel);
    for (Parameter& p : parameters) {
        if (source == nullptr || !p.needs_probe())
            continue;
        const auto bare = p.type_name().substr(p.type_name().starts_with("struct ") ? 7 : 0);
        if (const auto declared = source->declared.find(bare); declared != source->declared.end()) {
            p.set_type({Base::record, 1, declared->second.first, {}});
            p.layout = declared->second.second;
        }
    }
    return parameters;
}

Signatures Prober::probe_batch(const std::string& kernel, Caller caller) {
    const auto names = unit_ ? executable_.names() : std::vector{kernel};
    Signatures batch;
    std::vector<Parameter*> open;
    for (const auto& name : names)
        for (Parameter& p : batch[name] = unprobed(name, caller))
            if (p.needs_probe())
                open.push_back(&p);
    resolve(kernel, std::move(open), caller);
    return batch;
}

Signature Prober::signature_so_far(const std::string& kernel, Caller caller) {
    const Signatures* batch = batches_.find(batch_of(kernel));
    return batch != nullptr ? batch->at(kernel) : unprobed(kernel, caller);
}

Signature Prober::signature(const std::string& kernel, Caller caller) {
    Signature known = signature_so_far(kernel, caller);
    if (std::ranges::none_of(known, &Parameter::needs_probe) || source_of(kernel) == nullptr)
        return known;
    return batches_.get(batch_of(kernel), [&] { return probe_batch(kernel, caller); }).at(kernel);
}

std::string Prober::compare_fields(const std::string& kernel, const std::string& type,
                                   std::span<const Field> fields, Caller caller) {
    std::vector<Field> named(fields.begin(), fields.end());
    // A probe that cannot compile costs time, and makes some drivers print.
    std::erase_if(named, [&](const Field& f) {
        return has_whole_source() && !has_word(unit_->text, f.name);
    });
    const std::string record = element_of(type);
    const auto type_of = [&](const Field& field) {
        return fmt::format("__typeof__((({}*)0)->{})", record, field.name);
    };
    std::vector<std::string> questions;
    for (const Field& field : named) {
        questions.push_back(fmt::format("__builtin_offsetof({}, {})", record, field.name));
        questions.push_back("sizeof(" + type_of(field) + ')');
        questions.push_back("CLINCH_CODE(" + element_of(type_of(field)) + ')');
    }
    const auto answers = named.empty() ? std::nullopt : evaluate(kernel, questions, caller);
    if (!answers && named.size() > 1) {
        const auto first =
            compare_fields(kernel, type, std::span(named).first(named.size() / 2), caller);
        return !first.empty() ? first
                              : compare_fields(kernel, type,
                                               std::span(named).subspan(named.size() / 2), caller);
    }
    for (std::size_t i = 0; answers && i < named.size(); ++i) {
        const Field& field = named[i];
        const TypeInfo& host = *field.type;
        const TypeInfo device = type_of_code((*answers)[(3 * i) + 2], 0);
        if ((*answers)[3 * i] != field.offset || (*answers)[(3 * i) + 1] != size_of(field) ||
            !same_elements(field, device))
            return fmt::format("its member {} is {} ({} bytes at offset {}) on the host and {} ({} "
                               "bytes at offset {}) on the device",
                               field.name, host.name, size_of(field), field.offset, device.name,
                               (*answers)[(3 * i) + 1], (*answers)[3 * i]);
        if (device.base == Base::record)
            if (const auto inner = compare_fields(kernel, type_of(field), host.fields, caller);
                !inner.empty())
                return fmt::format("in its member {}, {}", field.name, inner);
    }
    return "";
}

} // namespace clinch::inline v1::detail
