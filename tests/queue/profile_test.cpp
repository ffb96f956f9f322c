#include "support/fake.hpp"

#include <nlohmann/json.hpp>

using namespace testing_support;
using Profile = OnDevice;

TEST_F(Profile, AnUnchangedProgramIsProfiledAndTracedAtExit) {
    if (is_rerun()) {
        const auto shared = clinch::Engine::shared();
        const auto data = shared.upload(std::vector(1000, 1));
        const auto increment =
            shared.build(clinch::Source(increment_source, "a \"name\"\xFF")).kernel("increment");
        data.download();
        for (int i = 0; i < 100; ++i)
            increment(1000, data);
        return;
    }
    const TempDir folder;
    const Outcome outcome =
        rerun({{"CLINCH_PROFILE", "1"}, {"CLINCH_TRACE", (folder.path() / "t.json").string()}});
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_TRUE(mentions(outcome.err, {"increment", " 100 ", "write", "4000", "GB/s"}));
    std::map<std::string, int> counts;
    std::map<int, double> busy_until;
    const auto trace = nlohmann::json::parse(read_file(folder.path() / "t.json"));
    for (const auto& event : trace["traceEvents"]) {
        if (event["ph"] != "X")
            continue;
        ++counts[event["name"]];
        EXPECT_GE(event["ts"].get<double>() + 1e-3, busy_until[event["tid"]]);
        busy_until[event["tid"]] = event["ts"].get<double>() + event["dur"].get<double>();
    }
    EXPECT_EQ(counts,
              (std::map<std::string, int>{
                  {"increment", 100}, {"write", 1}, {"read", 1}, {"a \"name\"\xEF\xBF\xBD", 1}}));
}

TEST(FakeProfile, TheApiSumsLogsAndMarksBadTimeStamps) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    const auto data = engine.buffer<int>(100'003);
    std::string log;
    clinch::set_log_hook([&](const clinch::Activity& a) {
        log += std::string(a.name) + (a.valid ? ' ' : '!') + std::string(a.note);
    });
    const auto increment = engine.build(increment_source).kernel("increment");
    clinch::start_profile();
    increment(100, data);
    increment(100'003, data); // a bulk and a tail, which count as one
    fake_count("clock_runs_backwards") = 1;
    EXPECT_ERROR(Error, increment.enqueue(100, data).duration(), "no valid time stamps");
    const auto rows = clinch::stop_profile();
    clinch::set_log_hook({});
    ASSERT_EQ(rows.size(), 1);
    EXPECT_EQ(rows[0].calls, 3);
    EXPECT_EQ(rows[0].invalid, 1);
    EXPECT_EQ(rows[0].total.count(), 100 + 100'003 + 1);
    EXPECT_EQ(log, "<source> compiledincrement increment groups of 256: it cannot see its groups, "
                   "and no good group divides its rangeincrement!");
    EXPECT_ERROR(Error, clinch::start_trace("/no/such/folder/t.json"), "cannot write the trace");
}

TEST(FakeProfile, EachRankOfAJobHasItsOwnTrace) {
    if (is_rerun()) {
        use_fake();
        clinch::Engine().finish();
        return;
    }
    const std::vector<std::pair<Environment, const char*>> jobs{
        {{{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "1"}}, "t.json"},
        {{{"FLUX_TASK_RANK", "0"}, {"FLUX_JOB_SIZE", "1"}, {"SLURM_NTASKS", "4"}}, "t.json"},
        {{{"FLUX_TASK_RANK", "5"}, {"FLUX_JOB_SIZE", "8"}, {"SLURM_PROCID", "1"}}, "t.rank5.json"},
        {{{"JSM_NAMESPACE_RANK", "0"}, {"JSM_NAMESPACE_SIZE", "1"}}, "t.json"},
        {{{"JSM_NAMESPACE_RANK", "0"}, {"JSM_NAMESPACE_SIZE", "6"}}, "t.rank0.json"},
        {{{"PMIX_RANK", "2"}, {"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "1"}}, "t.rank2.json"}};
    for (auto [environment, name] : jobs) {
        const TempDir folder;
        environment.emplace_back("CLINCH_TRACE", (folder.path() / "t.json").string());
        EXPECT_EQ(rerun(environment).status, 0);
        EXPECT_TRUE(std::filesystem::exists(folder.path() / name))
            << testing::PrintToString(environment);
    }
}
