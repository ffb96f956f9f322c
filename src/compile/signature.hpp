#pragma once

#include "compile/types.hpp"

#include <clinch/driver/error.hpp>

#include <map>
#include <vector>

namespace clinch::inline v1::detail {

struct Parameter {
    // Saved binaries hold the ordinals of this and of Base: add to either only at the end.
    enum class Kind : std::uint8_t { value, global, constant, local, image, sampler, unknown };

    std::string name;
    std::string spelling; // as the driver gives it: "float*", "real", "image2d_t"
    Kind kind = Kind::unknown;
    bool reads = true, writes = true;

    // The value's or the element's type, with typedefs resolved and without array bounds.
    Base base = Base::any;
    unsigned lanes = 1;
    std::size_t size = 0;
    bool is_enum = false;
    std::size_t row_size = 0; // for a pointer to arrays, the bytes of one
    std::string layout;       // the declaration of a struct that came from C++

    // The type's own name, without the star.
    std::string_view type_name() const;
    // That of an image, without the access that some compilers add, as in image2d_ro_t.
    std::string image_type() const;
    // An expression for that type in the kernel's source.
    std::string type_expression() const;
    // Whether only the compiler can say what the type is.
    bool needs_probe() const;
    void set_type(const TypeInfo& type);
    // "global const float* x"
    std::string declaration() const;
};

using Signature = std::vector<Parameter>;
using Signatures = std::map<std::string, Signature, std::less<>>;

// What the driver tells of a kernel. Without argument information, all kinds are `unknown`.
Signature read_signature(cl_kernel kernel, Caller caller);

} // namespace clinch::inline v1::detail
