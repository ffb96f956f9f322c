// An example's command line and exit status. CLI11 is slow to compile, so it stays behind this.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace example {

// Options that make no sense together.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// A name without dashes is positional. A variable's value beforehand is its default.
class Command {
public:
    Command(const std::string& name, const std::string& description);

    void flag(const std::string& name, bool& value, const std::string& help);
    void text(const std::string& name, std::string& value, const std::string& help);
    void choice(const std::string& name, std::string& value,
                const std::vector<std::string>& choices, const std::string& help);
    void number(const std::string& name, std::uint64_t& value, std::uint64_t least,
                std::uint64_t most, const std::string& help);

    // Parses, then works. Gives 0, 1 if the work throws, and 2 for wrong usage.
    int run(int argc, char** argv, const std::function<void()>& work);

private:
    std::shared_ptr<CLI::App> app_;
};

} // namespace example
