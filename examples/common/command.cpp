#include "common/command.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>

namespace example {

Command::Command(const std::string& name, const std::string& description)
    : app_(std::make_shared<CLI::App>(description, name)) {}

void Command::flag(const std::string& name, bool& value, const std::string& help) {
    app_->add_flag(name, value, help);
}

void Command::text(const std::string& name, std::string& value, const std::string& help) {
    app_->add_option(name, value, help)->capture_default_str();
}

void Command::choice(const std::string& name, std::string& value,
                     const std::vector<std::string>& choices, const std::string& help) {
    app_->add_option(name, value, help)->check(CLI::IsMember(choices))->capture_default_str();
}

void Command::number(const std::string& name, std::uint64_t& value, std::uint64_t least,
                     std::uint64_t most, const std::string& help) {
    app_->add_option(name, value, help)->check(CLI::Range(least, most))->capture_default_str();
}

int Command::run(int argc, char** argv, const std::function<void()>& work) {
    try {
        app_->parse(argc, argv);
        work();
        if (std::fflush(stdout) != 0)
            throw std::runtime_error("cannot write the output");
        return 0;
    } catch (const CLI::ParseError& error) {
        return app_->exit(error) == 0 ? 0 : 2;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s: %s\n", app_->get_name().c_str(), error.what());
        return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
    }
}

} // namespace example
