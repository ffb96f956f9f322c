// Finds the faults in the order of deferred commands, however they happened to run.
#include "commands.hpp"

#include <algorithm>
#include <cstdio>

namespace fake {
namespace {

struct PastUse {
    const Command* command;
    const char *first, *last;
    bool writes;
};

// The uses of a whole buffer that later ones must still be checked against.
std::vector<PastUse>& history_of(Object* buffer) {
    static auto& all = *new std::map<const Object*, std::vector<PastUse>>;
    Object* whole = buffer->parent->answers.contains(CL_MEM_SIZE) ? buffer->parent : buffer;
    whole->on_release = [whole] { all.erase(whole); };
    return all[whole];
}

bool is_ordered(const Command& first, const Command& second) {
    if (first.known <= second.follows)
        return true;
    std::set<const Command*> visited;
    for (std::vector open{&second}; !open.empty();) {
        const Command* command = open.back();
        open.pop_back();
        if (command == &first)
            return true;
        for (const Command* earlier : command->before)
            if (earlier->made >= first.made && visited.insert(earlier).second)
                open.push_back(earlier);
    }
    return false;
}

void report(const Command& command, const char* problem, const Command& other) {
    if (++state().counts["faults"] <= 10)
        std::fprintf(stderr, "fake: command %ld (type %#x) %s %ld (type %#x)%s\n", command.made,
                     command.job.type, problem, other.made, other.job.type,
                     other.polled ? ", which was polled" : "");
}

} // namespace

long next_moment() {
    static long last = 0;
    return ++last;
}

void synchronise_with(Command& command) {
    const long now = next_moment();
    for (std::vector open{&command}; !open.empty();) {
        Command& each = *open.back();
        open.pop_back();
        if (each.known != Command::never)
            continue;
        each.known = now;
        open.insert(open.end(), each.before.begin(), each.before.end());
    }
}

void check_wait_list(const Command& command) {
    for (const Command* other : command.waits)
        if (other->status < 0 && (other->polled || other->known != Command::never))
            report(command, "waits for the failed command", *other);
}

void check_uses(Command& command) {
    for (const Use& each : command.job.uses) {
        const char* first = each.buffer->data + each.at;
        const PastUse now{&command, first, first + each.size, each.writes};
        auto& history = history_of(each.buffer);
        std::erase_if(history, [&](const PastUse& past) {
            const bool conflicts = now.writes || past.writes;
            if (past.last <= now.first || now.last <= past.first ||
                (!conflicts && past.command->lane != command.lane))
                return false;
            const bool ordered = is_ordered(*past.command, command);
            if (conflicts && !ordered)
                report(command, "is not ordered after the conflicting command", *past.command);
            return ordered && now.first <= past.first && past.last <= now.last &&
                   (now.writes || !past.writes);
        });
        history.push_back(now);
    }
}

} // namespace fake
