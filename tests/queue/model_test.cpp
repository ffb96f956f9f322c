// Random programs against a model. CLINCH_TEST_SEED gives the first seed, and CLINCH_TEST_ROUNDS
// the number of rounds.
#include "queue/model.hpp"
#include "support/fake.hpp"

using namespace testing_support;

namespace {

unsigned number_from(const char* variable, unsigned otherwise) {
    const char* text = std::getenv(variable);
    return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : otherwise;
}

void run_round(const clinch::Engine& engine, unsigned seed, unsigned thread_count) {
    std::vector<model::Listing> listings(thread_count);
    const Watchdog watchdog([&] {
        std::string text;
        for (const auto& listing : listings)
            text += listing.text();
        return text;
    });
    const model::Stage stage{engine};
    const long faults = is_rerun() ? fake_get("faults") : 0;
    {
        std::vector<std::jthread> threads(thread_count);
        for (unsigned i = 0; i < thread_count; ++i)
            threads[i] = std::jthread([&, i] {
                model::Program program(stage, seed + i, thread_count == 1, listings[i]);
                try {
                    program.run(150);
                } catch (const std::exception& error) {
                    ADD_FAILURE() << listings[i].text() << "^ " << error.what()
                                  << "\nCLINCH_TEST_SEED=" << seed;
                }
            });
    }
    if (is_rerun() && fake_get("faults") != faults)
        ADD_FAILURE() << listings[0].text() << "The fake saw a fault.\nCLINCH_TEST_SEED=" << seed;
}

void run_rounds(const clinch::Engine& engine, unsigned rounds, unsigned thread_count) {
    const unsigned first = number_from("CLINCH_TEST_SEED", 1);
    rounds = number_from("CLINCH_TEST_ROUNDS", rounds);
    for (unsigned i = 0; i < rounds && !testing::Test::HasFailure(); ++i)
        run_round(engine, first + (i * thread_count), thread_count);
}

void run_rounds_on_fake(const std::string& keys, unsigned rounds, unsigned thread_count) {
    use_deferred_fake(keys + R"("seed":)" + std::to_string(number_from("CLINCH_TEST_SEED", 1)) +
                      ',');
    run_rounds(clinch::Engine(), rounds, thread_count);
    expect_clean_fake();
}

} // namespace

using Model = OnDevice;

TEST_F(Model, OneThread) { run_rounds(engine(), 20, 1); }

TEST_F(Model, FourThreads) { run_rounds(engine(), 5, 4); }

TEST(FakeModel, OneThread) {
    IN_NEW_PROCESS();
    run_rounds_on_fake("", 60, 1);
}

TEST(FakeModel, FourThreads) {
    IN_NEW_PROCESS();
    run_rounds_on_fake("", 12, 4);
}

TEST(FakeModel, OnADriverThatHandlesFailuresBadly) {
    IN_NEW_PROCESS();
    run_rounds_on_fake(R"("failed_callbacks":"never","failure_spreads":true,)", 20, 1);
}

TEST(FakeModel, OnADriverWhoseSubBuffersAreUnsafe) {
    IN_NEW_PROCESS();
    run_rounds_on_fake(R"("platforms":[{"suffix":"NV"}],"keeps_bytes_apart":true,)", 20, 1);
    EXPECT_EQ(fake_count("clCreateSubBuffer"), 0);
}
