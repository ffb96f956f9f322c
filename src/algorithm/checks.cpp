#include "algorithm/checks.hpp"

#include "driver/fail.hpp"

namespace clinch::inline v1::detail::algorithm {

void check_length(std::string_view name, const Array& in, Caller caller) {
    if (in.size() > algorithm_limit)
        refuse(CL_INVALID_BUFFER_SIZE, caller,
               "{} takes at most {} elements, got {}; work on slices of the buffer", name,
               algorithm_limit, in.size());
}

void check_same_length(std::string_view name, const Array& first, const Array& second,
                       Caller caller) {
    if (first.size() != second.size())
        refuse(CL_INVALID_BUFFER_SIZE, caller,
               "{} needs two buffers of one length, got {} and {} elements", name, first.size(),
               second.size());
}

void check_room(std::string_view name, std::size_t count, const Array& out, Caller caller) {
    if (out.size() < count)
        refuse(CL_INVALID_BUFFER_SIZE, caller, "{} has {} results, and the output has room for {}",
               name, count, out.size());
}

void check_readable(std::string_view name, std::string_view role, const Array& array,
                    Caller caller) {
    if (array.bytes.access() == Access::write_only)
        refuse(CL_INVALID_MEM_OBJECT, caller,
               "{} reads its {}, and got a write_only buffer; make it Access::read_write", name,
               role);
}

void check_writable(std::string_view name, std::string_view role, const Array& array,
                    Caller caller) {
    if (array.bytes.access() == Access::read_only)
        refuse(CL_INVALID_MEM_OBJECT, caller,
               "{} writes its {}, and got a read_only buffer; make it Access::read_write", name,
               role);
}

void check_type(std::string_view name, const Array& in, Caller caller) {
    const Device& device = in.bytes.queue(caller).device();
    if ((in.type->base == Base::f64 && !device.has_fp64()) ||
        (in.type->base == Base::f16 && !device.has_fp16()))
        refuse(CL_INVALID_OPERATION, caller, "{}: {} does not compute with {}", name, device.name(),
               in.type->name);
}

bool in_place(std::string_view name, const Array& first, const Array& second, Caller caller) {
    const auto shift = first.bytes.overlap(second.bytes);
    if (shift && first.type->size != second.type->size)
        refuse(CL_MEM_COPY_OVERLAP, caller, "{} in place needs elements of one size, got {} and {}",
               name, first.type->name, second.type->name);
    if (shift && *shift != 0)
        refuse(
            CL_MEM_COPY_OVERLAP, caller,
            "{} got two buffers that overlap, {} bytes apart; give the same one or separate ones",
            name, std::abs(*shift));
    return shift.has_value();
}

} // namespace clinch::inline v1::detail::algorithm
