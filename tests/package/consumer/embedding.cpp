// Prints an embedded header, and what the kernel that includes it computes.
#include "embedding_kernels.hpp"

#include <clinch/clinch.hpp>

#include <iostream>

int main() {
    std::cout << embedding_kernels.source("answer.h").text();
    if (!clinch::available()) {
        std::cout << "no device\n";
        return 0;
    }
    const clinch::Engine engine;
    const auto out = engine.buffer<int>(1);
    engine.build(embedding_kernels.source("answer.cl")).kernel("answer")(1, out);
    std::cout << "computed " << out.download()[0] << '\n';
}
