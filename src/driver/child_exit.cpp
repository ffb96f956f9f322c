#include "driver/child_exit.hpp"

#include <cstdint>
#include <cstdio>
#include <iostream>
#include <span>

#ifdef __GLIBC__
#include <link.h>
#include <unistd.h>

// Under other names, since the compiler or the C++ library may have declared them already.
extern "C" [[gnu::visibility("hidden")]] void* clinch_dso_handle __asm__("__dso_handle");
extern "C" void clinch_cxa_finalize(void* dso_handle) __asm__("__cxa_finalize");

namespace clinch::inline v1::detail {
namespace {

// Handlers are filed under their module's __dso_handle, and __cxa_finalize runs those of one. The
// symbol is private, but in a position-independent program it is a word of data that holds its own
// address. Any other such word has no handlers, so trying it does no harm.
[[gnu::no_sanitize_address]] void run_handlers_of(const dl_phdr_info& module) {
    for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0)
            continue;
        const std::uintptr_t start = module.dlpi_addr + segment.p_vaddr;
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        auto* words = reinterpret_cast<void**>(start - (start % sizeof(void*)));
        for (std::size_t i = 0; i < segment.p_filesz / sizeof(void*); ++i)
            if (words[i] == &words[i])
                clinch_cxa_finalize(words[i]);
    }
}

} // namespace

void end_child(int status) noexcept {
    dl_phdr_info program{};
    dl_iterate_phdr(
        [](dl_phdr_info* first, std::size_t /*size*/, void* out) {
            *static_cast<dl_phdr_info*>(out) = *first;
            return 1;
        },
        &program);
    clinch_cxa_finalize(static_cast<void*>(&clinch_dso_handle));
    run_handlers_of(program);
    std::cout.flush();
    std::clog.flush();
    std::wcout.flush();
    std::wclog.flush();
    std::fflush(nullptr);
    _exit(status);
}

} // namespace clinch::inline v1::detail
#endif
