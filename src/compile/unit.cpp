// Includes are put into the text here, in every conditional branch, so that the driver and each
// cache see the whole input and no folder's name has to survive a command line. An include that
// cannot be had becomes an #error, which counts only if the compiler gets there. What only a
// preprocessor can resolve is left to the driver's.
#include "compile/unit.hpp"

#include "compile/lexer.hpp"
#include "compile/source.hpp"
#include "compile/types.hpp"
#include "driver/fail.hpp"
#include "driver/text.hpp"

#include <algorithm>

#include <map>
#include <set>

namespace clinch::detail {
namespace {

namespace fs = std::filesystem;

struct Directive {
    enum class Kind : std::uint8_t { include, once, open, branch, close, define, undefine };
    Kind kind;
    std::size_t start, end, line, next_line; // in the file's text
    std::string name;                        // of the include or the macro
    bool quoted = false;
};

// A source and the directives in it that matter here.
struct File {
    File(Source text, std::string real_name)
        : source(std::move(text)), identity(std::move(real_name)) {
        const std::string& all = source.text();
        needs_driver = contains(all, "?\?=") || contains(all, "?\?/");
        Lexer lexer(all);
        std::size_t counted = 0;
        std::size_t line = 1;
        const auto line_at = [&](std::size_t offset) {
            line += static_cast<std::size_t>(
                std::count(all.data() + counted, all.data() + offset, '\n'));
            counted = offset;
            return line;
        };
        for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
            if (token.kind != Token::Kind::hash) {
                needs_driver = needs_driver || token == "\"once\"";
                note_item(nullptr);
                continue;
            }
            const std::size_t start = lexer.token_start();
            const auto words = lexer.rest_of_directive();
            note_item(&words);
            if (auto directive = classify(lexer, words)) {
                directive->start = start;
                directive->end = lexer.token_end();
                directive->line = line_at(start);
                directive->next_line = line_at(directive->end) + 1;
                directives.push_back(std::move(*directive));
            }
        }
        needs_driver = needs_driver || depth_ != 0 || lexer.open_comment();
    }

    Source source;
    std::string identity; // the same through any link
    std::vector<Directive> directives;
    std::string guard; // the macro of an #ifndef/#define/#endif around all of it
    bool once = false, needs_driver = false;

private:
    void note_item(const std::vector<Token>* words) {
        const auto is = [&](std::string_view name) {
            return words && words->size() >= 2 && (*words)[0] == name;
        };
        if (items_ == 0 && is("ifndef"))
            guard = (*words)[1].text;
        else if (depth_ == 0 || (items_ == 1 && !(is("define") && (*words)[1] == guard)))
            guard.clear();
        ++items_;
    }

    std::optional<Directive> classify(const Lexer& lexer, const std::vector<Token>& words) {
        using Kind = Directive::Kind;
        const std::string_view name = words.empty() ? "" : words[0].text;
        const auto make = [](Kind kind, std::string_view text = "", bool quoted = false) {
            return Directive{kind, 0, 0, 0, 0, std::string(text), quoted};
        };
        needs_driver =
            needs_driver || name == "include_next" || name == "import" || name == "embed" ||
            std::ranges::any_of(words, [](const Token& t) {
                return t.text.starts_with("__has_include") || t == "pop_macro" || t == "\"once\"";
            });
        if (name == "include") {
            const auto rest = words.size() > 1 ? lexer.line_from(words[1]) : "";
            const bool quoted = rest.starts_with('"');
            const auto end = rest.find(quoted ? '"' : '>', 1);
            if ((quoted || rest.starts_with('<')) && end != std::string_view::npos)
                return make(Kind::include, rest.substr(1, end - 1), quoted);
            needs_driver = true;
        } else if (name == "pragma" && words.size() > 1 && words[1] == "once") {
            once = true;
            return make(Kind::once);
        } else if ((name == "define" || name == "undef") && words.size() > 1) {
            return make(name == "define" ? Kind::define : Kind::undefine, words[1].text);
        } else if (name == "if" || name == "ifdef" || name == "ifndef") {
            ++depth_;
            return make(Kind::open);
        } else if (name == "endif" || name == "else" || name.starts_with("elif")) {
            needs_driver = needs_driver || depth_ == 0;
            if (name == "endif") {
                --depth_;
                return make(Kind::close);
            }
            if (depth_ == 1)
                guard.clear();
            return make(Kind::branch);
        }
        return std::nullopt;
    }

    std::size_t items_ = 0;
    int depth_ = 0;
};

// Whether a guard's name is one that no compiler defines by itself.
bool named_like_a_file(std::string_view guard) {
    const std::string name = lower(guard);
    const auto words = split(name, "_");
    return words.size() > 1 &&
           contains(" h hh hpp cl clh inc included guard ", fmt::format(" {} ", words.back()));
}

class Flattener {
public:
    Flattener(const Options& options, Caller caller) : options_(options), caller_(caller) {}

    // Returns false if the driver has to follow the includes.
    // Includes that are found nowhere else are looked for beside `root`.
    bool add(const Source& source, const Source& root) {
        root_ = &root;
        const auto same = [&] { return source; };
        const File* file =
            source.path().empty() ? load("text " + std::to_string(files_.size()), "", same)
            : source.embedded().files.empty() ? load(source.path(), same)
                                              : among(source.embedded(), source.path());
        // A file that is given twice may have been read at two times.
        if (file->source.text() != source.text())
            file = load("text " + std::to_string(files_.size()), "", same);
        return expand(*file, false);
    }

    std::string text;
    bool touched_disk = false;

private:
    bool expand(const File& file, bool conditional) {
        constexpr std::size_t deepest = 200;
        if (stack_.size() > deepest)
            refuse(CL_INVALID_VALUE, caller_, "includes nest deeper than the limit of {} in {}",
                   deepest, file.source.name());
        if (file.needs_driver)
            return false;
        const bool guarded = !file.guard.empty() && !undefined_.contains(file.guard);
        if ((guarded && certain_guards_.contains(file.guard)) ||
            certain_once_.contains(file.identity))
            return true;
        if (guarded && !conditional)
            certain_guards_.insert(file.guard);
        if (std::ranges::count(stack_, &file) != 0) {
            if (file.once || guarded)
                return true;
            if (conditional)
                return false;
        }
        // Headers that many others include are put in many times, which can grow exponentially.
        constexpr std::size_t slack = std::size_t{4} << 20;
        if (!stack_.empty() && text.size() > (4 * distinct_bytes_) + slack)
            return false;
        stack_.push_back(&file);
        const bool whole = expand_directives(file, conditional);
        stack_.pop_back();
        return whole;
    }

    bool expand_directives(const File& file, bool conditional) {
        using Kind = Directive::Kind;
        const std::string& all = file.source.text();
        const std::string& name = file.source.name();
        const auto once = fmt::format(
            "CLINCH_ONCE_{}", once_ids_.try_emplace(file.identity, once_ids_.size()).first->second);
        text += (file.once ? "#ifndef " + once + '\n' : "") + line_marker(1, name);
        // A guard that only this file defines is no condition: what it holds comes now or came
        // before.
        const auto definer = definers_.find(file.guard);
        const std::size_t certain_depth =
            named_like_a_file(file.guard) &&
                    (definer == definers_.end() || definer->second == &file)
                ? 1
                : 0;
        std::size_t done = 0;
        std::size_t depth = 0;
        std::size_t shifted = 0; // the open conditionals whose line numbers an include has moved
        for (const Directive& d : file.directives) {
            if (d.kind == Kind::undefine)
                undefined_.insert(d.name);
            if (d.kind == Kind::define &&
                definers_.try_emplace(d.name, &file).first->second != &file)
                definers_[d.name] = nullptr;
            if (d.kind == Kind::open)
                ++depth;
            const bool uncertain = conditional || depth > certain_depth;
            if (d.kind == Kind::once && !uncertain)
                certain_once_.insert(file.identity);
            const bool replaced = d.kind == Kind::include || d.kind == Kind::once;
            const bool renumber =
                (d.kind == Kind::branch || d.kind == Kind::close) && shifted >= depth;
            if (d.kind == Kind::close)
                shifted = std::min(shifted, --depth);
            if (!replaced && !renumber)
                continue;
            text.append(all, done, (replaced ? d.start : d.end) - done) += '\n';
            done = std::min(d.end + 1, all.size());
            if (replaced)
                shifted = depth;
            if (d.kind == Kind::once)
                text += "#define " + once + '\n';
            else if (d.kind == Kind::include && !include(file, d, uncertain))
                return false;
            text += line_marker(d.next_line, name);
        }
        // Two line ends, since the first may follow a backslash.
        text.append(all, done) += file.once ? "\n\n#endif\n" : "\n\n";
        return true;
    }

    bool include(const File& from, const Directive& directive, bool conditional) {
        std::string problem = fmt::format("cannot find the included file '{}'", directive.name);
        const File* found = nullptr;
        try {
            found = find(from.source, directive);
        } catch (const ArgumentError& error) {
            if (distinct_bytes_ > source_limit)
                throw;
            problem = error.what();
            problem = problem.substr(problem.find(' ') + 1);
        }
        if (found != nullptr)
            return expand(*found, conditional);
        std::ranges::replace_if(problem, [](char c) { return c == '\n' || c == '"'; }, '\'');
        text += line_marker(directive.line, from.source.name()) + "#error \"" + problem + "\"\n";
        return true;
    }

    const File* find(const Source& from, const Directive& directive) {
        std::string spelled = directive.name;
        std::ranges::replace(spelled, '\\', '/');
        const fs::path name = from_utf8(spelled);
        const Embedded& embedded = root_->embedded();
        const auto beside = [&](const Source& source) -> const File* {
            if (source.path().empty())
                return nullptr;
            if (!source.embedded().files.empty())
                return among(embedded, source.path().parent_path() / name);
            return on_disk(source.path().parent_path() / name,
                           from_utf8(source.name()).parent_path() / name);
        };
        const File* found = directive.quoted ? beside(from) : nullptr;
        for (const auto folder : embedded.include_dirs)
            found = found ? found : among(embedded, from_utf8(folder) / name);
        for (const auto& folder : options_.include_dirs)
            found = found ? found : on_disk(folder / name, folder / name);
        found = found ? found : beside(*root_);
        return found || !root_->path().empty() || name.empty() ? found
                                                               : on_disk(fs::absolute(name), name);
    }

    const File* among(const Embedded& embedded, const fs::path& path) {
        const auto name = utf8(path.lexically_normal());
        if (std::ranges::count(embedded.files, name, &Embedded::File::name) == 0)
            return nullptr;
        const auto place = fmt::format("{} {}", fmt::ptr(embedded.files.data()), name);
        return load(place, place, [&] { return embedded.source(name, caller_); });
    }

    const File* on_disk(const fs::path& path, const fs::path& shown) {
        touched_disk = true;
        std::error_code error;
        if (!fs::is_regular_file(path, error))
            return nullptr;
        // Logs name it as the user would; `shown` is relative only to the working folder.
        return load(path, [&] {
            return Source::file(fs::equivalent(shown, path, error) ? shown : path, caller_);
        });
    }

    // A link to a file is a file of its own, since its includes are looked for beside the link.
    template <class Read>
    const File* load(const fs::path& path, Read read) {
        std::error_code error;
        const auto place = fs::weakly_canonical(path.parent_path(), error) / path.filename();
        return load(utf8(place), utf8(fs::weakly_canonical(path, error)), read);
    }

    template <class Read>
    const File* load(const std::string& place, const std::string& identity, Read read) {
        if (const auto known = files_.find(place); known != files_.end())
            return &known->second;
        Source source = read();
        distinct_bytes_ += source.text().size();
        if (distinct_bytes_ > source_limit + options_.prelude.size())
            refuse(CL_INVALID_VALUE, caller_,
                   "the sources up to {} are larger than the limit of {}", source.name(),
                   format_bytes(source_limit));
        return &files_.try_emplace(place, std::move(source), identity.empty() ? place : identity)
                    .first->second;
    }

    const Options& options_;
    Caller caller_;
    const Source* root_ = nullptr;
    std::map<std::string, File> files_;
    std::map<std::string, std::size_t> once_ids_;
    std::map<std::string, const File*> definers_; // null for a macro that several files define
    std::set<std::string> certain_guards_, certain_once_; // of files that need not be put in again
    std::vector<const File*> stack_;
    std::set<std::string> undefined_;
    std::size_t distinct_bytes_ = 0;
};

void leave_to_driver(Unit& unit, std::span<const Source> sources, const Options& options) {
    unit.complete = false;
    unit.text = line_marker(1, "<options>") + options.prelude;
    for (const Source& source : sources) {
        unit.text += line_marker(1, source.name()) + source.text() + "\n\n";
        if (!source.path().empty())
            unit.folders.push_back(source.path().parent_path());
        std::ranges::copy(source.embedded().files, std::back_inserter(unit.embedded));
        std::ranges::transform(source.embedded().include_dirs, std::back_inserter(unit.folders),
                               from_utf8);
    }
    std::ranges::copy(options.include_dirs, std::back_inserter(unit.folders));
    if (sources[0].path().empty())
        unit.folders.push_back(fs::current_path());
}

// Drivers add these to every build.
std::string flags_from_environment() {
    std::string flags;
    for (const char* name :
         {"POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS",
          "AMD_OCL_BUILD_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS"})
        flags += environment(name);
    return flags;
}

} // namespace

Unit make_unit(std::span<const Source> sources, const Options& options, Caller caller) {
    if (sources.empty())
        refuse(CL_INVALID_VALUE, caller, "a program needs at least one source");
    Unit unit;
    unit.name = sources[0].name();
    unit.flags = argument_info_flag + options.flags;
    for (const auto* type : options.declared)
        unit.declared.emplace(type->name, std::pair(type->size, declaration_of(*type)));

    Flattener flattener(options, caller);
    const bool flat =
        flattener.add(Source(options.prelude, "<options>", caller), sources[0]) &&
        std::ranges::all_of(sources, [&](const Source& s) { return flattener.add(s, s); });
    unit.text = std::move(flattener.text);
    unit.touched_disk = flattener.touched_disk;
    if (!flat)
        leave_to_driver(unit, sources, options);
    // Any other flag may bring in text of its own, as -include does.
    for (const auto flag : split(options.flags, " "))
        unit.complete = unit.complete &&
                        (flag.starts_with("-cl-") || contains("wWgOf", flag.substr(1, 1))) &&
                        flag[0] == '-';
    unit.complete = unit.complete && flags_from_environment().empty();
    // A driver's own cache may key on the text alone.
    if (!unit.complete)
        unit.text += "// " + unique_name() + '\n';
    return unit;
}

Key request_key(std::span<const Source> sources, const Options& options) {
    Key key = Key().with(options.prelude).with(options.flags).with(flags_from_environment());
    for (const Source& source : sources) {
        key = key.with(source.name()).with(source.text());
        for (const auto& file : source.embedded().files)
            key = key.with(file.name).with(file.text);
        for (const auto folder : source.embedded().include_dirs)
            key = key.with(folder);
    }
    return key;
}

} // namespace clinch::detail
