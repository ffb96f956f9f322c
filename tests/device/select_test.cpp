#include "support/fake.hpp"

using namespace testing_support;

namespace {

void use_mixed_machine() {
    use_fake(R"({"platforms":[
        {"name":"Soft","devices":[{"name":"llvmpipe","units":999},{"name":"Big CPU","type":"cpu","units":128,"extensions":"cl_khr_fp64"}]},
        {"name":"Empty","devices":[]},
        {"name":"Broken","list_error":-6},
        {"name":"Real","devices":[
            {"name":"Off","available":false,"units":500},
            {"name":"Inside","unified":true,"units":96},
            {"name":"Card, \"Pro\"","units":40,"uuid":171,"bus":59,"memory":17179869184,"twice":true},
            {"name":"Twin","units":20},{"name":"Twin","units":20},
            {"name":"Board","type":"accelerator","extensions":"cl_khr_fp16"},
            {"name":"Mute","units":900,"silent":[4127]}]}]})");
}

std::string ids(std::string_view selector) {
    std::string text;
    for (const auto& device : clinch::select_devices(selector))
        text += device.id() + ' ';
    return text;
}

} // namespace

TEST(FakeSelection, RanksByKindAndKeepsTheReasonsForTheRest) {
    IN_NEW_PROCESS();
    use_mixed_machine();
    EXPECT_EQ(ids(""), "3:2 3:3 3:4 3:1 3:5 0:1 0:0 ");
    EXPECT_EQ(clinch::devices().size(), 9);
    EXPECT_TRUE(mentions(clinch::platforms()[2].problem(), {"CL_OUT_OF_HOST_MEMORY"}));
    EXPECT_EQ(clinch::Engine(3, 1).device().name(), "Inside");
    EXPECT_EQ(clinch::engines("twin").size(), 2);
    EXPECT_ERROR(Error, clinch::Engine(3, 0), "not available", "Big CPU",
                 "CL_DEVICE_GLOBAL_MEM_SIZE", "Empty");
}

// Each card has the compute units that its driver reports. The best comes first.
TEST(FakeSelection, RanksGpusOfAllVendorsByTheirLanesInWhateverOrderTheyAreListed) {
    const std::vector<std::pair<std::string, std::string>> cards{
        {"MI300X", R"("units":304,"simds":[4,16])"},
        {"H100", R"("units":132,"capability":[9,0])"},
        {"RTX 4090", R"("units":128,"capability":[8,9])"},
        {"RTX 3080", R"("units":68,"capability":[8,6])"},
        {"Max 1100", R"("units":448,"sub_groups":[16,32])"},
        {"A100", R"("units":108,"capability":[8,0])"},
        {"RX 7900 XTX", R"("units":48,"simds":[4,32])"},
        {"V100", R"("units":80,"capability":[7,0])"},
        {"Arc A770", R"("units":512,"sub_groups":[8,16,32])"},
        {"K40", R"("units":15,"capability":[3,5])"},
        {"Arc B580", R"("units":160,"sub_groups":[16,32])"},
        {"RX 580 on Mesa", R"("units":36,"vendor":"AMD")"},
        {"Arc A380", R"("units":128,"sub_groups":[8,16,32])"},
        {"GT 1030", R"("units":3,"capability":[6,1])"},
        {"Arc 140V", R"("unified":true,"units":64,"sub_groups":[16,32])"},
        {"Radeon 780M", R"("unified":true,"units":6,"simds":[4,32])"},
        {"UHD 770", R"("unified":true,"units":32,"sub_groups":[8,16,32])"},
        {"UHD 630 on macOS", R"("unified":true,"units":24,"vendor":"Intel Inc.")"}};
    if (is_rerun()) {
        const auto ranked = clinch::select_devices();
        ASSERT_EQ(ranked.size(), cards.size());
        for (std::size_t i = 0; i < cards.size(); ++i)
            EXPECT_EQ(ranked[i].name(), cards[i].first);
        return;
    }
    for (const std::size_t stride : {1U, 7U, 17U}) {
        std::string devices;
        for (std::size_t i = 0; i < cards.size(); ++i) {
            const auto& [name, facts] = cards[i * stride % cards.size()];
            devices.append(i == 0 ? "" : ",").append(R"({"name":")").append(name);
            devices.append("\",").append(facts).append("}");
        }
        set_env("FAKE_OPENCL", R"({"platforms":[{"devices":[)" + devices + "]}]}");
        const Outcome outcome = rerun({{"CLINCH_DRIVER", FAKE_DRIVER}, {"CLINCH_DEVICE", ""}});
        set_env("FAKE_OPENCL", "");
        EXPECT_EQ(outcome.status, 0) << outcome.out;
    }
}

TEST(FakeSelection, KnowsTheWholeGrammar) {
    IN_NEW_PROCESS();
    use_mixed_machine();
    const std::vector<std::pair<const char*, const char*>> cases{
        {" CPU ", "0:1 "},
        {"accelerator", "3:5 "},
        {"3:4", "3:4 "},
        {"fp64", "0:1 "},
        {"CL_KHR_FP16", "3:5 "},
        {"gpu, mem>=8G", "3:2 "},
        {"mem >= 16 GiB", "3:2 "},
        {"mem>=15.5G", "3:2 "},
        {"gpu,#1", "3:3 "},
        {"soft", "0:1 0:0 "},
        {"inc., insi", "3:1 "},
        {"uuid=ABABABAB-abab-abab-abab-abababababab", "3:2 "},
        {"pci=3b:00.0", "3:2 "},
        {"pci=00000000:3B:00.0", "3:2 "},
        {R"(name="card, ""pro""")", "3:2 "}};
    for (const auto& [selector, expected] : cases)
        EXPECT_EQ(ids(selector), expected) << selector;
    for (const char* none : {"images", "name=Twi", "cl_khr_fp", "#7", "9:0", "gpu,cpu"})
        EXPECT_ERROR(Error, clinch::select_device(none), none, "Big CPU");
    for (const char* bad : {"mem>=lots", "mem>=1.2.3G", "mem>=.G", "mem<8G", "#x", "#1,#2",
                            "colour=red", "name=\"open"}) {
        EXPECT_ERROR(ArgumentError, clinch::select_device(bad), "bad term");
        EXPECT_FALSE(clinch::available(bad));
    }
    for (const auto& device : clinch::select_devices())
        EXPECT_EQ(clinch::select_device(device.selector()), device) << device.selector();
}

TEST(FakeSelection, TheEnvironmentCountsOnlyWhenTheCodeNamesNothing) {
    IN_NEW_PROCESS();
    use_mixed_machine();
    set_env("CLINCH_DEVICE", "cpu");
    EXPECT_EQ(clinch::Engine().device().name(), "Big CPU");
    EXPECT_EQ(clinch::Engine("gpu").device().id(), "3:2");
    set_env("CLINCH_DEVICE", "nothing");
    EXPECT_FALSE(clinch::available());
    EXPECT_ERROR(Error, clinch::Engine(), "CLINCH_DEVICE='nothing'");
}

TEST(FakeSelection, RanksShareOutTheBestKind) {
    IN_NEW_PROCESS();
    use_mixed_machine();
    EXPECT_EQ(ids("#rank"), "3:2 ");
    // From the outermost launcher inwards: each variable stays set, and the next must win.
    for (const char* variable :
         {"SLURM_LOCALID", "JSM_NAMESPACE_LOCAL_RANK", "FLUX_TASK_LOCAL_ID", "PALS_LOCAL_RANKID",
          "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK"}) {
        std::string shares;
        for (int rank = 0; rank < 4; ++rank) {
            set_env(variable, std::to_string(rank));
            shares += ids("#rank");
        }
        EXPECT_EQ(shares, "3:2 3:3 3:4 3:2 ") << variable;
    }
}
