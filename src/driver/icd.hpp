// cl_khr_icd: how a vendor's driver offers its functions, and how a loader reaches them.
//
// Each object of a driver begins with a pointer to a table of functions, and a loader jumps through
// it unchecked. A driver of version 2 has a tag in two slots, and may leave the others empty. It
// gives its functions by name, and keeps in each object a pointer that the loader has handed it.
#pragma once

#include "driver/library.hpp"

#include <clinch/driver/api.hpp>

#include <string_view>

namespace clinch::inline v1::detail {

// 120 for "OpenCL 1.2 ...", and 0 if the platform does not say.
int platform_version(const Api& cl, cl_platform_id platform);

// Whether the platform's table has an empty slot for this entry point. Ask only about one that its
// version has, since an older table is shorter.
bool has_empty_slot(const Api& cl, cl_platform_id platform, std::string_view name);

// A library that may be a vendor's driver.
class Vendor {
public:
    using ListPlatforms = cl_int(CL_API_CALL*)(cl_uint, cl_platform_id*, cl_uint*);

    explicit Vendor(Library library) : library_(std::move(library)) {}

    // Null if it is no driver.
    ListPlatforms list_platforms() const;
    // The functions of one of its platforms, for calling with no loader.
    Api functions(cl_platform_id platform) const;
    // Makes a platform fit for calls through a loader that has not found it itself. Returns why
    // that cannot be done, or an empty string.
    std::string introduce(cl_platform_id platform, const Api& loader) const;

private:
    void* extension(const char* name) const;

    Library library_;
};

// Sets each entry point to `find(name, since)`.
template <class Find>
void fill(Api& table, Find find) {
#define CLINCH_ENTRY(function, since, ...)                                                         \
    table.function.pointer =                                                                       \
        reinterpret_cast<decltype(table.function.pointer)>(find(#function, since));
#include <clinch/driver/entry_points.def>
}

// The first entry point of OpenCL 1.2 that the table lacks, or null.
const char* first_missing(const Api& table);

} // namespace clinch::inline v1::detail
