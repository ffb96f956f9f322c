// Like a Pixel phone's library, it exports no OpenCL function, and gives none until it is enabled.
#include <dlfcn.h>

namespace {
void* library_behind = nullptr;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void enableOpenCL() { library_behind = dlopen(BEHIND, RTLD_LAZY); }

extern "C" void* loadOpenCLPointer(const char* name) {
    return library_behind != nullptr ? dlsym(library_behind, name) : nullptr;
}
// NOLINTEND(readability-identifier-naming)
