// Tests that run twice: on the default device, and on the fake with deferred commands.
#pragma once

#include "support/fake.hpp"

namespace testing_support {

// Runs `body` with an engine on the deferred fake, which must be clean afterwards.
template <class Body>
void on_deferred_fake(const std::string& keys, Body body) {
    IN_NEW_PROCESS();
    const Watchdog watchdog;
    use_deferred_fake(keys);
    body(clinch::Engine());
    expect_clean_fake();
}

} // namespace testing_support

// Defines the test `Fake<suite>.<name>`, whose body has an `engine`.
#define TEST_DEFERRED(suite, name, keys)                                                           \
    struct suite##name {                                                                           \
        static void run(const clinch::Engine& engine);                                             \
    };                                                                                             \
    TEST(Fake##suite, name) { testing_support::on_deferred_fake(keys, suite##name::run); }         \
    void suite##name::run(const clinch::Engine& engine)

// The same, and `<suite>.<name>` on the default device; `suite` is a name for `OnDevice`.
#define TEST_BOTH(suite, name)                                                                     \
    struct suite##name##Both {                                                                     \
        static void run(const clinch::Engine& engine);                                             \
    };                                                                                             \
    TEST_F(suite, name) {                                                                          \
        const testing_support::Watchdog watchdog;                                                  \
        suite##name##Both::run(engine());                                                          \
    }                                                                                              \
    TEST(Fake##suite, name) { testing_support::on_deferred_fake("", suite##name##Both::run); }     \
    void suite##name##Both::run(const clinch::Engine& engine)
