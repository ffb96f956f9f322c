#include "compile/flatten.hpp"

#include "compile/source.hpp"
#include "driver/fail.hpp"

#include <algorithm>
#include <unordered_set>

namespace clinch::inline v1::detail {
namespace {

constexpr std::string_view missing_file = "cannot find the included file";
constexpr std::string_view misplaced_trust = "cannot tell what is included behind a guard";

// The macros that are defined wherever the compiler gets to the end of the text so far.
//
// What a conditional defines is forgotten at its end, unless it is a guard. Then its contents came
// either now or when the guard was first defined, so they stay. That is wrong if something else
// defined the guard, as the compiler may have. So whoever relies on this has the compiler check.
class DefinedMacros {
public:
    bool contains(const std::string& macro) const { return macros_.contains(macro); }
    bool in_conditional() const { return !open_.empty(); }

    // Returns whether it is new.
    bool define(const std::string& macro) {
        const bool is_new = macros_.insert(macro).second;
        if (is_new)
            history_.push_back(macro);
        return is_new;
    }
    void undefine(const std::string& macro) { macros_.erase(macro); }

    void open(const std::string& guard) { open_.push_back({guard, history_.size()}); }
    void next_branch() {
        for (; history_.size() > open_.back().history_size; history_.pop_back())
            macros_.erase(history_.back());
    }
    void close() {
        if (!contains(open_.back().guard))
            next_branch();
        open_.pop_back();
    }

private:
    struct Conditional {
        std::string guard; // empty if it is none
        std::size_t history_size;
    };
    std::unordered_set<std::string> macros_;
    std::vector<std::string> history_; // in the order of their definition
    std::vector<Conditional> open_;
};

class Flattener {
public:
    Flattener(Finder& finder, Caller caller) : finder_(finder), caller_(caller) {}

    // Returns false if the driver has to follow the includes.
    bool add(const Source& source, const Source& top) {
        top_ = &top;
        return expand(finder_.given(source));
    }

    std::string text;

private:
    using Kind = Directive::Kind;

    // `#pragma once` becomes a guard of this name.
    static std::string once_macro(const SourceFile& file) {
        return fmt::format("CLINCH_ONCE_{}", file.number);
    }

    bool expand(const SourceFile& file) {
        constexpr std::size_t deepest = 200;
        if (stack_.size() > deepest)
            refuse(CL_INVALID_VALUE, caller_, "includes nest deeper than the limit of {} in {}",
                   deepest, file.source.name());
        const std::string once = file.directives.once ? once_macro(file) : "";
        const Guard& guard = file.directives.guard;
        if (left_out_for({once}) || (guard.whole_file && left_out_for(guard)))
            return true;
        // A condition may end a circle, and may put one header in exponentially many branches.
        constexpr std::size_t slack = std::size_t{4} << 20;
        const bool circle = defined_.in_conditional() && std::ranges::count(stack_, &file) != 0;
        const bool swollen = !stack_.empty() && text.size() > (4 * finder_.bytes()) + slack;
        const bool wrong_level = !stack_.empty() && file.directives.asks_include_level;
        if (file.directives.needs_driver || circle || swollen || wrong_level)
            return false;

        if (!once.empty()) {
            text += "#ifndef " + once + '\n';
            note({Kind::open, once}, file);
        }
        stack_.push_back(&file);
        if (!copy(file))
            return false;
        stack_.pop_back();
        if (!once.empty()) {
            text += "#endif\n";
            note({Kind::close}, file);
        }
        return true;
    }

    // Whether what is behind this guard has come before. The compiler is made to check that: once
    // that the macro is defined, but each time that its value is not 0.
    bool left_out_for(const Guard& guard) {
        if (!defined_.contains(guard.macro))
            return false;
        if (guard.by_value || checked_.define(guard.macro))
            text += fmt::format("#{}{}\n#error \"{}\"\n#endif\n",
                                guard.by_value ? "if !" : "ifndef ", guard.macro, misplaced_trust);
        return true;
    }

    bool copy(const SourceFile& file) {
        const std::string& all = file.source.text();
        text += line_marker(1, file.source.name());
        std::size_t done = 0;
        std::size_t depth = 0;
        // A skipped branch skips its line markers too, so the conditionals around an include each
        // need another one. These are the outermost `shifted` of those that are open.
        std::size_t shifted = 0;
        for (const Directive& d : file.directives.list) {
            if (const Guard& guard = file.directives.guard;
                d.start == guard.start && defined_.contains(guard.macro)) {
                text.append(all, done, d.start - done) += '\n';
                return left_out_for(guard);
            }
            note(d, file);
            const bool replaced = d.kind == Kind::include || d.kind == Kind::once;
            const bool renumber =
                (d.kind == Kind::branch || d.kind == Kind::close) && shifted >= depth;
            if (d.kind == Kind::open)
                ++depth;
            if (d.kind == Kind::close)
                shifted = std::min(shifted, --depth);
            if (!replaced && !renumber)
                continue;
            text.append(all, done, (replaced ? d.start : d.end) - done) += '\n';
            done = std::min(d.end + 1, all.size());
            if (replaced)
                shifted = depth;
            if (d.kind == Kind::once)
                text += "#define " + once_macro(file) + '\n';
            else if (d.kind == Kind::include && !include(file, d))
                return false;
            mark_line(d.next_line, d, file);
        }
        // Two line ends, since the first may follow a backslash.
        text.append(all, done) += "\n\n";
        return true;
    }

    void note(const Directive& d, const SourceFile& file) {
        switch (d.kind) {
        case Kind::once: defined_.define(once_macro(file)); break;
        case Kind::define: defined_.define(d.name); break;
        case Kind::undefine: defined_.undefine(d.name), checked_.undefine(d.name); break;
        case Kind::open: defined_.open(d.name), checked_.open(""); break;
        case Kind::branch: defined_.next_branch(), checked_.next_branch(); break;
        case Kind::close: defined_.close(), checked_.close(); break;
        case Kind::include: break;
        }
    }

    void mark_line(std::size_t line, const Directive& d, const SourceFile& file) {
        text += d.renamed.empty() ? line_marker(line, file.source.name())
                                  : fmt::format("#line {} {}\n", line, d.renamed);
    }

    bool include(const SourceFile& from, const Directive& directive) {
        std::string problem = fmt::format("{} '{}'", missing_file, directive.name);
        const SourceFile* found = nullptr;
        try {
            found = finder_.find(directive, from.source, *top_);
        } catch (const ArgumentError& error) {
            if (finder_.bytes() > source_limit)
                throw;
            problem = error.what();
            problem = problem.substr(problem.find(' ') + 1); // without the caller's place
        }
        if (found != nullptr)
            return expand(*found);
        std::ranges::replace_if(problem, [](char c) { return c == '\n' || c == '"'; }, '\'');
        mark_line(directive.line, directive, from);
        text += "#error \"" + problem + "\"\n";
        return true;
    }

    Finder& finder_;
    Caller caller_;
    const Source* top_ = nullptr;
    std::vector<const SourceFile*> stack_;
    DefinedMacros defined_;
    DefinedMacros checked_; // the guards that the compiler has checked, with no trust in any
};

} // namespace

std::optional<std::string> flatten(Finder& finder, const Source& prelude,
                                   std::span<const Source> sources, Caller caller) {
    Flattener flattener(finder, caller);
    if (flattener.add(prelude, sources[0]) &&
        std::ranges::all_of(sources, [&](const Source& s) { return flattener.add(s, s); }))
        return std::move(flattener.text);
    return std::nullopt;
}

bool reached_a_gap(std::string_view log) {
    return log.contains(missing_file) || log.contains(misplaced_trust);
}

} // namespace clinch::inline v1::detail
