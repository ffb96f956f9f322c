#include "support/support.hpp"

#include <bit>
#include <cmath>

using namespace testing_support;
using clinch::BuildOptions;

namespace shapes {
struct Inner {
    char tag;
    cl_float3 position;
};
struct Outer {
    short count;
    Inner inner[2];
    int unlisted;
    std::array<std::int64_t, 2> ids;
    alignas(32) float mass;
};
#pragma pack(push, 1)
struct Packed {
    char tag;
    int value;
};
#pragma pack(pop)
struct Pair {
    int id;
    float weight;
};
struct Swapped {
    float weight;
    int id;
};
struct Renamed {
    float weight;
    int other;
};
struct Flat {
    float m[12];
};
struct Square {
    float m[3][4];
};
namespace twin {
struct Pair {
    float weight;
    int id;
};
} // namespace twin
} // namespace shapes

CLINCH_STRUCT(shapes::Inner, tag, position)
CLINCH_STRUCT(shapes::Outer, count, inner, ids, mass)
CLINCH_STRUCT(shapes::Packed, tag, value)
CLINCH_STRUCT(shapes::Pair, id, weight)
CLINCH_STRUCT(shapes::Swapped, weight, id)
CLINCH_STRUCT(shapes::Renamed, weight, other)
CLINCH_STRUCT(shapes::Flat, m)
CLINCH_STRUCT(shapes::Square, m)
CLINCH_STRUCT(shapes::twin::Pair, weight, id)

static_assert(clinch::type_name<unsigned>() == "uint" && clinch::type_name<long long>() == "long" &&
              clinch::type_name<std::uint8_t>() == "uchar" &&
              clinch::type_name<cl_float3>() == "float4" &&
              clinch::type_name<clinch::half>() == "half" &&
              clinch::type_name<cl_half>() == "ushort" &&
              clinch::type_name<cl_ulong16>() == "ulong16" &&
              clinch::type_name<shapes::Pair>() == "Pair");

namespace {

class Types : public OnDevice {
protected:
    // One source for every type, with the values as literals.
    template <class T>
    void round_trip(std::vector<T> values) {
        BuildOptions options;
        std::string body;
        for (std::size_t i = 0; i < values.size(); ++i) {
            options.define("V" + std::to_string(i), values[i]);
            body += "out[" + std::to_string(i) + "] = V" + std::to_string(i) + ';';
        }
        const auto out = engine().buffer<T>(values.size());
        engine()
            .build("kernel void k(global T* out) {" + body + '}', options.type<T>("T"))
            .kernel("k")(1, out);
        const auto got = out.download();
        for (std::size_t i = 0; i < values.size(); ++i)
            EXPECT_TRUE(std::isnan(values[i]) ? std::isnan(got[i])
                                              : got[i] == values[i] &&
                                                    std::signbit(got[i]) == std::signbit(values[i]))
                << clinch::type_name<T>() << ' ' << +values[i] << " became " << +got[i];
    }

    template <class... T>
    void extremes() {
        (round_trip<T>({std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max(), 0}), ...);
    }
};

struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
};

} // namespace

TEST_F(Types, LiteralsAreExactInAnyLocale) {
    const auto before = std::locale::global(std::locale(std::locale(), new DecimalComma));
    extremes<std::int8_t, std::uint16_t, int, unsigned, std::int64_t, std::uint64_t>();
    round_trip<float>({0.1F, -0.0F, 16777216.0F, 3.4028235e38F, 1e-37F, INFINITY, -INFINITY, NAN});
    if (engine().device().has_fp64())
        round_trip<double>({0.1, 1 + 0x1p-52, -1e300, INFINITY});
    std::locale::global(before);
}

TEST_F(Types, TextInADefinitionStaysText) {
    const std::string text = "a \"b\"\\\n/* ?\?/ \xC3\xA9";
    const auto out = engine().buffer<char>(text.size());
    engine()
        .build("constant char s[] = TEXT; kernel void k(global char* o) { o[ID] = s[ID]; }",
               BuildOptions().define_string("TEXT", text).define("ID", "get_global_id(\n 0 )"))
        .kernel("k")(text.size(), out);
    EXPECT_EQ(out.download(), std::vector(text.begin(), text.end()));
    for (const char* bad : {"1 /* open", "1 \\", "1 // a\n + 2"})
        EXPECT_ERROR(ArgumentError, BuildOptions().define("X", bad), "macro X");
    EXPECT_ERROR(ArgumentError, BuildOptions().define("A B", 1), "not a name");
}

TEST_F(Types, DeclaredStructsHaveTheHostsLayout) {
    shapes::Outer outer{};
    outer.inner[1].position.s[2] = 3;
    outer.ids[1] = 20;
    outer.mass = 100;
    const auto data = engine().upload(std::vector(2, outer));
    const auto kernel = engine()
                            .build(R"(kernel void k(global Outer* o, Packed p, global Pair* pair) {
        o[1].mass += o[1].inner[1].position.z + o[1].ids[1] + p.value; })",
                                   BuildOptions()
                                       .declare<shapes::Outer>()
                                       .declare<shapes::Packed>()
                                       .declare<shapes::Pair>()
                                       .flag("-Werror"))
                            .kernel("k");
    if (driver_is("rusticl")) {
        EXPECT_ERROR(ArgumentError, kernel(1, data, shapes::Packed{1, 4000}, nullptr), "packed");
        GTEST_SKIP() << "rusticl takes no packed struct by value";
    }
    kernel(1, data, shapes::Packed{1, 4000}, nullptr);
    EXPECT_EQ(data.download()[1].mass, 4123);
    EXPECT_ERROR(ArgumentError,
                 kernel(1, data, shapes::Packed{}, engine().buffer<shapes::Swapped>(1)),
                 "got Buffer<Swapped>", "Pair");
    EXPECT_ERROR(ArgumentError,
                 kernel(1, data, shapes::Packed{}, engine().buffer<shapes::twin::Pair>(1)),
                 "argument 3");
}

TEST_F(Types, APackedStructInABufferIsReadRight) {
    const auto data = engine().upload(std::vector<shapes::Packed>{{1, 20}, {3, 4000}});
    engine()
        .build("kernel void k(global Packed* p) { p[0].value += p[1].value + p[1].tag; }",
               BuildOptions().declare<shapes::Packed>())
        .kernel("k")(1, data);
    EXPECT_EQ(int{data.download()[0].value}, 4023);
}

TEST_F(Types, HandWrittenStructsAreComparedWithTheDevice) {
    struct Plain {
        int id;
        float weight;
    };
    const auto kernel = engine()
                            .build(R"(
        typedef struct { int id; float weight; } Item;
        struct Opaque;
        kernel void k(global Item* out, Item in, global struct Opaque* other) { *out = in; })")
                            .kernel("k");
    const auto out = engine().buffer<shapes::Pair>(1);
    kernel(1, out, Plain{7, 2}, out);
    EXPECT_EQ(out.download()[0].id, 7);
    EXPECT_ERROR(ArgumentError, kernel(1, out, shapes::Swapped{}, out), "member weight", "offset 0",
                 "offset 4");
    EXPECT_ERROR(ArgumentError, kernel(1, out, shapes::Renamed{}, out), "member weight");
    EXPECT_ERROR(ArgumentError, kernel(1, out, std::array<int, 3>{}, out), "std::array<int, 3>",
                 "Item of 8 bytes");
    EXPECT_ERROR(ArgumentError, kernel(1, out.as<cl_int2>(), Plain{}, out), "got Buffer<int2>");
}

TEST_F(Types, ArrayMembersAreComparedByTheirElements) {
    const auto kernel = [&](const std::string& member) {
        return engine()
            .build("typedef struct { " + member + "; } S; kernel void k(global S (*s)[1]) {}")
            .kernel("k");
    };
    const auto flat = engine().buffer<shapes::Flat>(1);
    const auto square = flat.as<shapes::Square>();
    for (const char* member : {"float m[12]", "float m[2][2][3]", "float4 m[3]"}) {
        EXPECT_NO_THROW(kernel(member)(1, flat)) << member;
        EXPECT_NO_THROW(kernel(member)(1, square)) << member;
    }
    for (const char* member : {"int m[12]", "int m[3][4]", "int m[2][2][3]"}) {
        EXPECT_ERROR(ArgumentError, kernel(member)(1, flat), "member m", "int");
        EXPECT_ERROR(ArgumentError, kernel(member)(1, square), "member m", "int");
    }
    EXPECT_NO_THROW(kernel("float3 m[3]")(1, square));
    EXPECT_ERROR(ArgumentError, kernel("float3 m[3]")(1, flat), "member m", "float3");
}
