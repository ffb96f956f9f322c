// clang-format off
#include <clinch/clinch.hpp>

int main() {
    clinch::Engine engine;  // the best device, or the one that CLINCH_DEVICE names
    auto saxpy = engine.build(R"(
        kernel void saxpy(global float* y, global const float* x, float a) {
            size_t i = get_global_id(0);
            y[i] += a * x[i];
        })").kernel("saxpy");

    std::vector<float> x(1'000'003, 1.0f), y(x.size(), 2.0f);
    auto dx = engine.upload(x), dy = engine.upload(y);
    saxpy(x.size(), dy, dx, 3.0f);
    y = dy.download();
}
