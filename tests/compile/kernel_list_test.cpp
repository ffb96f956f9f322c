// Finding a program's kernels, on any device of a context and under any name.
#include "support/fake.hpp"

using namespace testing_support;
using BuiltinNames = OnDevice;
using KernelNames = std::vector<std::string>;

namespace {

// A queue on the second of two GPUs in one context, whose driver lists the kernels of the first.
clinch::Queue queue_on_second_gpu() {
    const std::string gpu =
        R"({"lists_first_device":true,"linker":true,"spirv":true,"version":"OpenCL 3.0"})";
    use_fake(R"({"platforms":[{"version":"OpenCL 3.0","devices":[)" + gpu + ',' + gpu + "]}]}");
    return {clinch::Context(clinch::devices()), clinch::devices().at(1)};
}

void expect_increment(const clinch::Program& program) {
    ASSERT_EQ(program.kernel_names(), KernelNames{"increment"});
    const auto data = clinch::Engine(program.queue()).upload(std::vector{1});
    program.kernel("increment")(1, data);
    EXPECT_EQ(data.download(), std::vector{2});
}

// A module's frame around the text, which the fake reads as source.
std::vector<std::uint32_t> fake_spirv(std::string_view text) {
    const auto words = static_cast<std::uint32_t>((text.size() / 4) + 2);
    std::vector<std::uint32_t> module{0x07230203, 0x10000, 0, 0, 0, words << 16};
    module.resize(5 + words);
    text.copy(reinterpret_cast<char*>(&module[6]), text.size());
    module.push_back(0x10038);
    return module;
}

clinch::Program load_fixture(const clinch::Queue& queue, const std::string& name) {
    const std::string saved = read_file(SOURCE_DIR "/tests/compile/" + name);
    return clinch::Program::from_binary(queue, std::as_bytes(std::span(saved)));
}

} // namespace

TEST(FakeSecondGpu, HasItsKernelsHoweverTheProgramIsMade) {
    IN_NEW_PROCESS();
    const auto queue = queue_on_second_gpu();
    const auto built = clinch::Engine(queue).build(increment_source);
    expect_increment(built);
    expect_increment(clinch::Program::from_binary(queue, built.binary()));
    expect_increment(clinch::Program::adopt(queue, built.native()));
    expect_increment(clinch::Program::link(queue, {{queue, clinch::Source(increment_source)}}));
    const auto module = fake_spirv(increment_source);
    expect_increment(clinch::Program::from_spirv(queue, std::as_bytes(std::span(module))));
    EXPECT_EQ(clinch::Engine(queue).build("").kernel_names(), KernelNames{});
}

TEST(FakeSecondGpu, LeavesAWholeEntryInTheCache) {
    IN_NEW_PROCESS();
    clinch::Engine(queue_on_second_gpu()).build(increment_source);
    const auto again = clinch::Engine("0:0").build(increment_source);
    EXPECT_EQ(fake_count("clCreateProgramWithSource"), 1);
    expect_increment(again);
    EXPECT_EQ(again.kernel("increment").signature(), "increment(global int* data)");
}

// Saved in format 1 on such a second GPU.
TEST(FakeSecondGpu, ASavedBinaryThatListsNoKernelsHasThem) {
    IN_NEW_PROCESS();
    expect_increment(load_fixture(queue_on_second_gpu(), "format1_unlisted.bin"));
}

// Saved in format 1 with the symbol `_cl_step`.
TEST(FakeBuiltinNames, ASavedBinaryAndTheCacheGiveTheSourcesName) {
    IN_NEW_PROCESS();
    use_fake_devices(R"({"renames":["step"]})");
    const auto build = [] { return clinch::Engine().build("kernel void step(global int* o) {}"); };
    for (const auto& program :
         {build(), build(), load_fixture(clinch::Engine().queue(), "format1_renamed.bin")}) {
        EXPECT_EQ(program.kernel_names(), KernelNames{"step"});
        EXPECT_EQ(program.kernel("step").signature(), "step(global int* o)");
        EXPECT_EQ(program.kernel("_cl_step").name(), "step");
    }
    EXPECT_EQ(fake_count("clCreateProgramWithBinary"), 2);
}

TEST_F(BuiltinNames, ServeAsKernelsNames) {
    const KernelNames names{"_cl_own", "dot", "length", "min", "normalize", "step"};
    std::string source = "typedef int whole;\n";
    for (const auto& name : names)
        source += "kernel void " + name +
                  "(global whole* o) { *o = " + std::to_string(name.size()) + "; }\n";
    const auto queue = engine().queue();
    const auto built = engine().build(source);
    const auto out = engine().buffer<int>(1);
    for (const auto& program : {built, clinch::Program::from_binary(queue, built.binary()),
                                clinch::Program::adopt(queue, built.native())}) {
        ASSERT_EQ(program.kernel_names(), names);
        for (const auto& name : names) {
            const auto kernel = program.kernel(name);
            EXPECT_EQ(kernel.name(), name);
            EXPECT_EQ(clinch::Kernel::adopt(queue, kernel.native()).name(), name);
            kernel(1, out);
            EXPECT_EQ(out.download()[0], name.size());
        }
    }
    EXPECT_EQ(built.kernel("step").signature(), "step(global whole* o)");
    EXPECT_ERROR(ArgumentError, built.kernel("step")(1, out.as<float>()), "step");
    EXPECT_ERROR(ArgumentError, built.kernel("own"), "it has _cl_own, dot, length");

    clinch::start_profile();
    built.kernel("step")(1, out);
    engine().finish();
    EXPECT_EQ(clinch::stop_profile().at(0).name, "step");
}

TEST_F(BuiltinNames, ServeInALinkedProgram) {
    if (!engine().device().info<CL_DEVICE_LINKER_AVAILABLE>())
        GTEST_SKIP() << "no linker";
    const auto queue = engine().queue();
    const auto out = engine().buffer<int>(1);
    clinch::Program::link(queue,
                          {{queue, clinch::Source("kernel void step(global int* o) { *o = 3; }")}})
        .kernel("step")(1, out);
    EXPECT_EQ(out.download(), std::vector{3});
}

TEST_F(BuiltinNames, AreBlamedWhereTheCompilerRefusesThem) {
    const std::string clash = "kernel void dot(float a, float b) {}";
    EXPECT_ERROR(BuildError, engine().build(clash), "'dot' is also the name of a built-in");
    EXPECT_ERROR(BuildError, clinch::Compiled(engine().queue(), clinch::Source(clash)), "built-in");
    EXPECT_ERROR(BuildError, engine().build("kernel void printf(global int* o) {}"),
                 "'printf' is also the name of a built-in");
    for (const char* innocent : {"kernel void step(global int* o) { *o = nonsense; }",
                                 "void mine(int a); kernel void mine(global int* o) {}"})
        EXPECT_FALSE(mentions(message_of([&] { engine().build(innocent); }), {"built-in"}));
}
