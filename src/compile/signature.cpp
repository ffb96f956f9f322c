#include "compile/signature.hpp"

#include "compile/kernel_list.hpp"
#include "compile/lexer.hpp"
#include "driver/query.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

std::string_view without_bounds(std::string_view type) {
    return trim(type.substr(0, type.find('[')));
}

void read_parameter(Parameter& p, cl_kernel kernel, cl_uint index, Caller caller) {
    using Kind = Parameter::Kind;
    const auto& get = api().clGetKernelArgInfo;
    p.spelling = query<std::string>(caller, get, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    if (std::string name; query_bytes(name, get, kernel, index, CL_KERNEL_ARG_NAME) == CL_SUCCESS)
        p.name = unprefixed(clean(name));
    const auto space = query<cl_uint>(caller, get, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    const auto access = query<cl_uint>(caller, get, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
    const auto qualifiers =
        query<cl_bitfield>(caller, get, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    if (p.spelling.empty() || (qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0 ||
        p.spelling == "queue_t")
        return;
    if (access != CL_KERNEL_ARG_ACCESS_NONE && !p.spelling.ends_with('*') &&
        (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || p.spelling.starts_with("image"))) {
        p.kind = Kind::image;
        p.reads = access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
        p.writes = access != CL_KERNEL_ARG_ACCESS_READ_ONLY;
        return;
    }
    p.kind = p.spelling == "sampler_t"                 ? Kind::sampler
             : space == CL_KERNEL_ARG_ADDRESS_GLOBAL   ? Kind::global
             : space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? Kind::constant
             : space == CL_KERNEL_ARG_ADDRESS_LOCAL    ? Kind::local
                                                       : Kind::value;
    p.writes = p.kind != Kind::constant && (qualifiers & CL_KERNEL_ARG_TYPE_CONST) == 0;

    // A pointer to arrays comes with its qualifiers, as "const __global unsigned int[2][3]*".
    for (bool more = true; more;) {
        const auto word = p.spelling.substr(0, p.spelling.find(' '));
        more = is_one_of(word, {"const", "volatile", "__global", "__constant", "__local"});
        p.spelling.erase(0, more ? word.size() + 1 : 0);
    }
    std::string name(without_bounds(p.type_name()));
    if (name.starts_with("atomic_") && find_builtin(name.substr(7)))
        name.erase(0, 7);
    replace_all(name, "unsigned ", "u");
    replace_all(name, "signed ", "");
    const auto type = find_builtin(name);
    if (!type)
        return;
    p.set_type(*type);
    for (const auto bound :
         split(p.type_name().substr(without_bounds(p.type_name()).size()), "[ ]"))
        p.row_size = std::max(p.row_size, p.size) * parse_number<std::size_t>(bound).value_or(1);
}

} // namespace

std::string_view Parameter::type_name() const {
    return trim(
        std::string_view(spelling).substr(0, spelling.size() - (spelling.ends_with('*') ? 1 : 0)));
}

std::string Parameter::image_type() const {
    std::string type = spelling;
    for (const char* access : {"_ro_t", "_wo_t", "_rw_t"})
        replace_all(type, access, "_t");
    return type;
}

std::string Parameter::type_expression() const {
    if (kind == Kind::value || spelling.ends_with('*'))
        return std::string(type_name());
    return fmt::format("__typeof__(*({})0)", spelling); // a typedef of a pointer
}

bool Parameter::needs_probe() const {
    const auto type = without_bounds(type_name());
    return kind <= Kind::local && base == Base::any && type != "void" && type != "bool" &&
           std::ranges::all_of(split(type, " "), is_identifier);
}

void Parameter::set_type(const TypeInfo& type) {
    base = type.base;
    lanes = type.lanes;
    size = type.size;
    is_enum = type.is_enum;
}

std::string Parameter::declaration() const {
    constexpr std::array spaces{"", "global ", "constant ", "local ", "", "", ""};
    std::string text = spaces.at(static_cast<std::size_t>(kind));
    if (kind == Kind::image)
        text = !writes ? "read_only " : reads ? "read_write " : "write_only ";
    else if (!writes && (kind == Kind::global || kind == Kind::local))
        text += "const ";
    return spelling.empty() ? "?" : std::string(trim(text + spelling + ' ' + name));
}

Signature read_signature(cl_kernel kernel, Caller caller) {
    Signature signature(
        query<cl_uint>(caller, api(caller).clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
    try {
        for (cl_uint i = 0; i < signature.size(); ++i)
            read_parameter(signature[i], kernel, i, caller);
    } catch (const Error& error) {
        if (error.code() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
            throw;
        signature = Signature(signature.size());
    }
    return signature;
}

} // namespace clinch::inline v1::detail
