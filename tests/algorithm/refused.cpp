// Must not compile; CMakeLists.txt gives the statement.
#include <clinch/algorithm.hpp>

#include <complex>

struct Undescribed {
    int id;
};

void misuse(const clinch::Buffer<cl_int>& ints, const clinch::Buffer<cl_ulong>& ulongs,
            const clinch::Buffer<float>& floats, const clinch::Buffer<cl_float4>& vectors,
            const clinch::Buffer<std::complex<float>>& waves,
            const clinch::Buffer<Undescribed>& structs) {
    (void)(STATEMENT);
}
