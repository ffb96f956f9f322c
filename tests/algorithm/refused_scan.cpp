// Must not compile; CMakeLists.txt gives the types.
#include <clinch/algorithm.hpp>

void scan(const clinch::Buffer<FROM>& in, const clinch::Buffer<TO>& out) {
    clinch::inclusive_scan(in, out);
}
