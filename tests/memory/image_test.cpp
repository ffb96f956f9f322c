#include "support/support.hpp"

#include <numeric>

using namespace testing_support;
using clinch::ImageKind;

namespace {

class Images : public OnDevice {
protected:
    void SetUp() override {
        OnDevice::SetUp();
        if (!IsSkipped() && !engine().device().has_images())
            GTEST_SKIP() << "no images";
    }
    static constexpr clinch::ImageFormat rgba{CL_RGBA, CL_FLOAT};
};

} // namespace

TEST_F(Images, EveryKindIsWrittenSampledAndRead) {
    struct Case {
        ImageKind kind;
        clinch::Extent size;
        const char* last;
    };
    for (const auto& [kind, size, last] :
         {Case{ImageKind::image1d, {4}, "9"},
          Case{ImageKind::image1d_array, {4, 3}, "(int2)(9, 2)"},
          Case{ImageKind::image2d, {4, 3}, "(int2)9"},
          Case{ImageKind::image2d_array, {4, 3, 2}, "(int4)(3, 2, 1, 0)"},
          Case{ImageKind::image3d, {4, 3, 2}, "(int4)(3, 2, 1, 0)"}}) {
        SCOPED_TRACE(to_string(kind));
        const auto image = engine().image(kind, size, rgba, clinch::Access::read_only);
        std::vector<float> pixels(4 * size.width * size.height * size.depth);
        EXPECT_EQ(image.download<float>(), pixels);
        std::iota(pixels.begin(), pixels.end(), 1.0F);
        image.write(pixels);
        EXPECT_EQ(image.download<float>(), pixels);
        const auto out = engine().buffer<float>(1);
        engine()
            .build("kernel void k(read_only IMAGE image, sampler_t s, global float* out) { *out = "
                   "read_imagef(image, s, AT).w; }",
                   clinch::BuildOptions().define("IMAGE", to_string(kind)).define("AT", last))
            .kernel("k")(1, image, engine().sampler(), out);
        EXPECT_EQ(out.download()[0], pixels.back());
    }
}

TEST_F(Images, AreFilledAndCopied) {
    constexpr clinch::ImageFormat bytes{CL_RGBA, CL_UNSIGNED_INT8};
    const auto from = engine().image(ImageKind::image2d, {2, 2}, bytes);
    const auto to = engine().image(ImageKind::image2d, {2, 2}, bytes);
    from.fill({1, 1, 1, 1});
    from.copy_to(to, clinch::Region{{}, {1, 2}}, {1, 0});
    const auto buffer = engine().buffer<cl_uint>(4);
    to.copy_to(buffer);
    EXPECT_EQ(buffer.download(), (std::vector<cl_uint>{0, 0x01010101, 0, 0x01010101}));
    buffer.fill(7);
    to.copy_from(buffer);
    EXPECT_EQ(to.download<cl_uint>(), std::vector<cl_uint>(4, 7));
    EXPECT_ERROR(ArgumentError, from.fill({256, 0, 0, 0}), "0 to 255");
    EXPECT_ERROR(ArgumentError, from.write(std::vector<char>(15)), "16 bytes", "15");
    EXPECT_ERROR(ArgumentError, engine().image(ImageKind::image2d, {1 << 30, 1}, rgba),
                 "1073741824x1x1");
    EXPECT_ERROR(Error, engine().image(ImageKind::image2d, {1, 1}, {CL_RGB, CL_SIGNED_INT32 + 99}),
                 engine().device().name());
}

TEST_F(Images, CanLieOverABuffer) {
    const auto buffer = engine().upload(std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8});
    const clinch::Image image(buffer, rgba);
    EXPECT_EQ(image.size().width, 2);
    const auto out = engine().buffer<float>(1);
    engine()
        .build("kernel void k(read_only image1d_buffer_t i, global float* o) { *o = read_imagef(i, "
               "1).y; }")
        .kernel("k")(1, image, out);
    EXPECT_EQ(out.download()[0], 6);
}

TEST_F(Images, AreCheckedAsArguments) {
    const auto paint = engine()
                           .build("kernel void paint(write_only image2d_t out) { write_imagef(out, "
                                  "(int2)0, (float4)2); }")
                           .kernel("paint");
    const auto image = engine().image(ImageKind::image2d, {1, 1}, rgba);
    paint(1, image);
    EXPECT_EQ(image.download<float>(), std::vector(4, 2.0F));
    EXPECT_ERROR(ArgumentError, paint(1, engine().image(ImageKind::image1d, {2}, rgba)),
                 "write_only image2d_t out", "got an image1d_t");
    EXPECT_ERROR(
        ArgumentError,
        paint(1, engine().image(ImageKind::image2d, {1, 1}, rgba, clinch::Access::read_only)),
        "read-only");
    EXPECT_ERROR(ArgumentError, paint(1, engine().buffer<float>(4)), "got Buffer<float>");
}
