// The clGet...Info protocol. `args` are the arguments before the size.
#pragma once

#include "driver/text.hpp"

#include <clinch/driver/api.hpp>

#include <cstring>
#include <vector>

namespace clinch::inline v1::detail {

// The names of queries are macros of type int.
inline cl_uint as_query(int name) { return static_cast<cl_uint>(name); }
template <class T>
T as_query(T other) {
    return other;
}

template <class Function, class... Args>
cl_int query_bytes(std::string& out, const Function& function, Args... args) {
    constexpr std::size_t limit = std::size_t{1} << 30;
    std::size_t size = 0;
    if (const cl_int code = function(as_query(args)..., 0, nullptr, &size); code != CL_SUCCESS)
        return code;
    if (size > limit)
        return CL_OUT_OF_HOST_MEMORY;
    out.assign(size, '\0');
    return size == 0 ? CL_SUCCESS : function(as_query(args)..., size, out.data(), nullptr);
}

// Drivers pad their strings with NULs and blanks.
inline std::string clean(std::string_view bytes) {
    return std::string(trim(bytes.substr(0, bytes.find('\0'))));
}

template <class T, class Function, class... Args>
T query(Caller caller, const Function& function, Args... args) {
    T value{};
    if constexpr (std::is_same_v<T, std::string>) {
        check(query_bytes(value, function, args...), function.name, caller);
        return clean(value);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): T is often a handle
        check(function(as_query(args)..., sizeof(T), static_cast<void*>(&value), nullptr),
              function.name, caller);
        return value;
    } else {
        std::string bytes;
        check(query_bytes(bytes, function, args...), function.name, caller);
        // NOLINTNEXTLINE(bugprone-sizeof-expression)
        constexpr std::size_t each = sizeof(typename T::value_type);
        value.resize(bytes.size() / each);
        bytes.copy(reinterpret_cast<char*>(value.data()), value.size() * each);
        return value;
    }
}

} // namespace clinch::inline v1::detail
