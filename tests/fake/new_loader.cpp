// A loader that knows cl_khr_icd 2 and finds no driver itself. FAKE_LOADER_NAME is what it calls
// itself; without that it does not know the question.
#include "fake.hpp"

#include <cstdlib>

namespace {

// Arguments are passed on as words, more of them than any function has.
using Word = std::intptr_t;
#define WORDS(type)                                                                                \
    type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k,        \
        type l, type m, type n

// NOLINTBEGIN(performance-no-int-to-ptr)
cl_int loader_info(cl_uint /*query*/, std::size_t room, char* out, std::size_t* /*size*/) {
    std::strncpy(out, std::getenv("FAKE_LOADER_NAME"), room);
    return CL_SUCCESS;
}

Word jump(std::string_view name, std::size_t slot, WORDS(Word)) {
    if (name == "clGetPlatformIDs")
        return CL_PLATFORM_NOT_FOUND_KHR;
    if (name == "clGetExtensionFunctionAddress")
        return std::getenv("FAKE_LOADER_NAME") != nullptr ? reinterpret_cast<Word>(loader_info) : 0;
    const Word first = name == "clCreateContext"   ? *reinterpret_cast<const Word*>(c)
                       : name == "clWaitForEvents" ? *reinterpret_cast<const Word*>(b)
                                                   : a;
    const auto* head = reinterpret_cast<const fake::Head*>(first);
    const auto* table = reinterpret_cast<const Word*>(head->table);
    if (table[0] == fake::icd2_tag)
        table = static_cast<const Word*>(head->dispatch_data);
    return reinterpret_cast<Word (*)(WORDS(Word))>(table[slot])(WORDS());
}
// NOLINTEND(performance-no-int-to-ptr)

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
#define CLINCH_ENTRY(name, ...)                                                                    \
    extern "C" Word forward_##name(WORDS(Word)) asm(#name);                                        \
    Word forward_##name(WORDS(Word)) {                                                             \
        return jump(#name, offsetof(cl_icd_dispatch, name) / sizeof(void*), WORDS());              \
    }
#include <clinch/driver/entry_points.def>
// NOLINTEND(readability-identifier-naming)
