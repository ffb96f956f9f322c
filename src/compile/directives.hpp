// The directives of one file that decide what its includes bring in.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clinch::inline v1::detail {

struct Directive {
    // `open` is any #if, `branch` any #else or #elif, and `close` is #endif.
    enum class Kind : std::uint8_t { include, once, open, branch, close, define, undefine };
    Kind kind;
    // The included file, or the macro. For `open`, the guard, if it is one: a macro that is tested
    // to be undefined, up to the end of the file or around nothing but an include.
    std::string name = {};
    bool quoted = false;
    std::size_t start = 0, end = 0; // in the file's text

    // As the compiler counts, after the file's own #line directives.
    std::size_t line = 0, next_line = 0;
    std::string renamed = {}; // the string literal that the last of them gave, if any
};

// A conditional that lasts to the end of its file, and is meant to be skipped the second time.
struct Guard {
    std::string macro;       // empty if the file has none
    bool by_value = false;   // it is `#if !X`, not `#ifndef X`
    bool whole_file = false; // nothing stands before it
    std::size_t start = 0;   // in the file's text
};

struct Directives {
    std::vector<Directive> list;
    Guard guard;
    bool once = false;
    // No comment or conditional is left open or closed once too often.
    bool self_contained = true;
    // It has something that only a preprocessor can resolve, such as `#include MACRO`.
    bool needs_driver = false;
    bool asks_include_level = false;
};

Directives read_directives(std::string_view text);

} // namespace clinch::inline v1::detail
