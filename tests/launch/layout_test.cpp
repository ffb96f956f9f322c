// The types of existing code, for parameters that have the same layout.
#include "support/support.hpp"

#include <complex>

using namespace testing_support;
using clinch::AddressSpace;
using clinch::local;

namespace layouts {
struct Vec4 {
    float x, y, z, w;
};
struct Vec3 {
    float x, y, z;
};
struct alignas(16) RoomyVec3 {
    float x, y, z;
};
struct Mixed {
    float x, y, z;
    int id;
};
struct Plain {
    float all[4];
};
struct Body {
    double mass;
    char kind;
};
struct Charged : Body {
    float charge;
    std::complex<float> spin;
};
struct float3 { // NOLINT(readability-identifier-naming): as in code that comes from CUDA
    float x, y, z;
};
struct Ray {
    float3 from;
    float length;
};
} // namespace layouts

CLINCH_STRUCT(layouts::Vec4, x, y, z, w)
CLINCH_STRUCT(layouts::Vec3, x, y, z)
CLINCH_STRUCT(layouts::RoomyVec3, x, y, z)
CLINCH_STRUCT(layouts::float3, x, y, z)
CLINCH_STRUCT(layouts::Ray, from, length)
CLINCH_STRUCT(layouts::Mixed, x, y, z, id)
CLINCH_STRUCT(layouts::Charged, mass, kind, charge, spin)

namespace clinch::inline v1 {
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage): GoogleTest's name
void PrintTo(const KernelParameter& p, std::ostream* out) {
    *out << p.declaration << ": " << p.type << " of " << p.size;
}
} // namespace clinch::inline v1

namespace {

using Complex = std::complex<float>;
template <std::size_t count>
using Floats = std::array<float, count>;

class Layouts : public OnDevice {
protected:
    clinch::Kernel taking(const std::string& parameter) const {
        return engine().build("kernel void k(" + parameter + ") {}").kernel("k");
    }
    // A letter for each type: whether a buffer of it is taken.
    template <class... T>
    std::string buffers_for(const std::string& type) const {
        return taken(taking("global " + type + "* p"), {engine().buffer<T>(1)...});
    }
    template <class... T>
    std::string values_for(const std::string& type) const {
        return taken(taking(type + " v"), {T{}...});
    }
    static std::string taken(const clinch::Kernel& kernel, const clinch::Arguments& each) {
        std::string letters;
        for (const auto& argument : each) {
            try {
                kernel(0, argument);
                letters += 'y';
            } catch (const clinch::ArgumentError& error) {
                letters += mentions(error.what(), {"; "}) ? 'n' : '?'; // a remedy
            }
        }
        return letters;
    }
};

} // namespace

TEST_F(Layouts, BuffersAreTakenExactlyWhereTheyMatch) {
    using namespace layouts;
    using Ints = std::array<int, 4>;
    EXPECT_EQ((buffers_for<Complex, Floats<3>, cl_float4, Vec3, Vec4>("float")), "yyyyy");
    EXPECT_EQ((buffers_for<std::complex<double>, Ints, cl_int4, Mixed, RoomyVec3, Plain>("float")),
              "nnnnnn");
    EXPECT_EQ((buffers_for<Complex, Floats<2>, float, std::array<Complex, 3>>("float2")), "yyyy");
    EXPECT_EQ(
        (buffers_for<std::complex<double>, Floats<3>, Floats<4>, cl_float4, double>("float2")),
        "nnnnn");
    EXPECT_EQ((buffers_for<Vec4, Floats<4>, Plain, std::array<cl_float4, 4>>("float4")), "yyyy");
    EXPECT_EQ((buffers_for<Vec3, RoomyVec3, Mixed, Ints, Complex>("float4")), "nnnnn");
    EXPECT_EQ((buffers_for<RoomyVec3, Vec4, Floats<4>, Vec3, Floats<3>>("float3")), "yyynn");
    EXPECT_EQ((buffers_for<char, cl_char, cl_uchar, std::array<char, 5>>("char")), "yyny");
    EXPECT_EQ((buffers_for<char, cl_char, cl_uchar, short>("uchar")), "ynyn");
    EXPECT_EQ((buffers_for<char, cl_uchar>("int")), "nn");
}

TEST_F(Layouts, ValuesAreTakenExactlyWhereTheyMatch) {
    using namespace layouts;
    EXPECT_EQ((values_for<Complex, Floats<2>, std::complex<double>, Floats<3>, cl_int2>("float2")),
              "yynnn");
    EXPECT_EQ((values_for<Vec4, Plain, Floats<4>, Mixed, Vec3, float>("float4")), "yyynnn");
    EXPECT_EQ((values_for<Floats<1>, Complex, Vec4>("float")), "ynn");
    EXPECT_EQ((values_for<std::array<std::byte, 4>, std::array<std::byte, 8>>("float")), "yn");
}

TEST_F(Layouts, TheNumbersArriveInTheirPlaces) {
    const auto out = engine().buffer<Complex>(5);
    engine()
        .build(R"(kernel void k(global float2* out, float2 z, float3 a, float3 b, float4 c,
                                uchar u, char s) {
            out[0] = z; out[1] = a.xz; out[2] = b.yz; out[3] = c.xw; out[4] = (float2)(u, s); })")
        .kernel("k")(1, out, Complex(1, 2), Floats<3>{3, 4, 5}, layouts::Vec3{6, 7, 8},
                     layouts::Vec4{9, 0, 0, 10}, '\xF0', '\xF0');
    EXPECT_EQ(out.download(), (std::vector<Complex>{{1, 2}, {3, 5}, {7, 8}, {9, 10}, {240, -16}}));
}

TEST_F(Layouts, ADerivedStructIsDeclaredWithItsBasesMembers) {
    if (!engine().device().has_fp64())
        GTEST_SKIP() << "no double";
    const auto bodies =
        engine().upload(std::vector<layouts::Charged>(2, {{20, 3}, 100, {0, 4000}}));
    engine()
        .build("kernel void k(global Charged* c) { c[1].charge += c[1].mass + c[1].kind + "
               "c[1].spin[1]; }",
               clinch::BuildOptions().declare<layouts::Charged>())
        .kernel("k")(1, bodies);
    EXPECT_EQ(bodies.download()[1].charge, 4123);
}

TEST_F(Layouts, AStructMayHaveTheNameOfABuiltInType) {
    const auto rays = engine().upload(std::vector<layouts::Ray>(2, {{1, 20, 3}, 0}));
    engine()
        .build("kernel void k(global Ray* r, float3 by) { r[1].length = r[1].from.y + by.z; }",
               clinch::BuildOptions().declare<layouts::Ray>())
        .kernel("k")(1, rays, layouts::float3{0, 0, 300});
    EXPECT_EQ(rays.download()[1].length, 320);
}

TEST_F(Layouts, BytesServeAnyPointer) {
    const auto bytes = engine().buffer<std::byte>(64);
    engine()
        .build(R"(typedef struct { int a; float b; } Pair;
            kernel void k(global Pair* p, constant float3* c, local int* l, global int (*r)[2]) {
                l[3] = 6; p[1].a = l[3]; r[0][1] = 7; })")
        .kernel("k")(1, bytes.slice(32, 32), engine().buffer<std::byte>(16), local<std::byte>(16),
                     bytes.slice(0, 8));
    const auto got = bytes.as<int>().download();
    EXPECT_EQ(std::pair(got[1], got[10]), std::pair(7, 6));
    EXPECT_ERROR(ArgumentError, taking("local int* l")(1, local<cl_uchar>(16)), "local<std::byte>");
}

TEST_F(Layouts, TypedefsOfAtomicsAndArraysResolve) {
    if (engine().device().language_version() < clinch::Version{3, 0})
        GTEST_SKIP() << "no atomic types";
    const auto kernel = engine()
                            .build(R"(typedef atomic_uint atomic_counter; typedef atomic_float sum;
            typedef atomic_int bins[4]; typedef float matrix[2][2];
            kernel void k(global atomic_counter* a, volatile global sum* b, global bins* c,
                          global matrix* d, local atomic_int* e) {})",
                                   clinch::BuildOptions().flag("-cl-std=CL3.0"))
                            .kernel("k");
    std::string types;
    for (const auto& parameter : kernel.parameters())
        types += parameter.type + ' ';
    EXPECT_EQ(types, "uint float int float int ");
}

TEST_F(Layouts, ParametersAreListedAlikeHoweverTheProgramCame) {
    constexpr const char* source = R"(typedef float real; typedef struct { int a, b, c; } Item;
        kernel void k(global const real* x, constant uint2* table, local Item* items, real scale,
                      global void* any, ushort n) {})";
    const std::vector<clinch::KernelParameter> wanted{
        {"x", AddressSpace::global, "float", 4, false, "global const real* x"},
        {"table", AddressSpace::constant, "uint2", 8, false, "constant uint2* table"},
        {"items", AddressSpace::local, "Item", 12, true, "local Item* items"},
        {"scale", AddressSpace::value, "float", 4, false, "real scale"},
        {"any", AddressSpace::global, "void", 0, true, "global void* any"},
        {"n", AddressSpace::value, "ushort", 2, false, "ushort n"}};
    const auto cold = engine().build(source);
    const auto cached = clinch::Engine(engine().device()).build(source);
    for (const auto& program :
         {cold, cached, clinch::Program::from_binary(engine().queue(), cold.binary())})
        EXPECT_EQ(program.kernel("k").bind(nullptr).parameters(), wanted);
}
