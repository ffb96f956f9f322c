// How bench_kernels launches each kernel. The kernels themselves are not part of this project.
#pragma once

#include <array>

namespace bench {

// In `range` and `numbers`, n is the row's size, N its square, and i counts the launches from 1 to
// 15. `numbers` are the values and the bytes of local memory, in the order of the parameters. The
// buffers that `vectors` names hold n numbers, and the others `elements` times n.
struct Row {
    const char* suite;
    const char* file;
    const char* kernel;
    std::size_t n;
    const char* range;
    const char* group;
    const char* numbers;
    const char* vectors = "";
    const char* elements = "n";
    const char* flags = ""; // with n appended if they end in =
};

inline constexpr const char* poly = "polybench/OpenCL";
inline constexpr const char* rodinia = "rodinia/opencl";

// The sizes are PolyBench's standard ones, but for 2MM and the kernels of CORR and COVAR that take
// n³ steps in n work-items. A CPU gets half of each side.
inline constexpr auto rows = std::to_array<Row>({
    {poly, "2DCONV/2DConvolution.cl", "Convolution2D_kernel", 2048, "n n", "32 8", "n n"},
    {poly, "2MM/2mm.cl", "mm2_kernel1", 1024, "n n", "32 8", "n n n n 1.5 0.5"},
    {poly, "2MM/2mm.cl", "mm2_kernel2", 1024, "n n", "32 8", "n n n n 1.5 0.5"},
    {poly, "3DCONV/3DConvolution.cl", "Convolution3D_kernel", 256, "n n", "32 8", "n n n i", "",
     "N"},
    {poly, "3MM/3mm.cl", "mm3_kernel1", 512, "n n", "32 8", "n n n"},
    {poly, "3MM/3mm.cl", "mm3_kernel2", 512, "n n", "32 8", "n n n"},
    {poly, "3MM/3mm.cl", "mm3_kernel3", 512, "n n", "32 8", "n n n"},
    {poly, "ADI/adi.cl", "adi_kernel1", 1024, "n", "256", "", "", "n", "-DN="},
    {poly, "ADI/adi.cl", "adi_kernel2", 1024, "n", "256", "", "", "n", "-DN="},
    {poly, "ADI/adi.cl", "adi_kernel3", 1024, "n", "256", "", "", "n", "-DN="},
    {poly, "ADI/adi.cl", "adi_kernel4", 1024, "n", "256", "i", "", "n", "-DN="},
    {poly, "ADI/adi.cl", "adi_kernel5", 1024, "n", "256", "", "", "n", "-DN="},
    {poly, "ADI/adi.cl", "adi_kernel6", 1024, "n", "256", "i", "", "n", "-DN="},
    {poly, "ATAX/atax.cl", "atax_kernel1", 4096, "n", "32", "n n", "x y tmp"},
    {poly, "ATAX/atax.cl", "atax_kernel2", 4096, "n", "32", "n n", "x y tmp"},
    {poly, "BICG/bicg.cl", "bicgKernel1", 4096, "n", "256", "n n", "p q r s"},
    {poly, "BICG/bicg.cl", "bicgKernel2", 4096, "n", "256", "n n", "p q r s"},
    {poly, "CORR/correlation.cl", "mean_kernel", 2048, "n", "256", "3214212 n n", "mean std"},
    {poly, "CORR/correlation.cl", "std_kernel", 2048, "n", "256", "3214212 0.005 n n", "mean std"},
    {poly, "CORR/correlation.cl", "reduce_kernel", 2048, "n n", "32 8", "1 n n", "mean std"},
    {poly, "CORR/correlation.cl", "corr_kernel", 512, "n", "256", "n n", "mean std"},
    {poly, "COVAR/covariance.cl", "mean_kernel", 2048, "n", "256", "3214212 n n", "mean"},
    {poly, "COVAR/covariance.cl", "reduce_kernel", 2048, "n n", "32 8", "n n", "mean"},
    {poly, "COVAR/covariance.cl", "covar_kernel", 512, "n", "256", "n n", "mean"},
    {poly, "FDTD-2D/fdtd2d.cl", "fdtd_kernel1", 2048, "n n", "32 8", "i n n", "_fict_"},
    {poly, "FDTD-2D/fdtd2d.cl", "fdtd_kernel2", 2048, "n n", "32 8", "n n", "_fict_"},
    {poly, "FDTD-2D/fdtd2d.cl", "fdtd_kernel3", 2048, "n n", "32 8", "n n", "_fict_"},
    {poly, "GEMM/gemm.cl", "gemm", 512, "n n", "32 8", "1.5 0.5 n n n"},
    {poly, "GEMVER/gemver.cl", "gemver_kernel1", 4096, "n n", "32 8", "n", "V1 V2 U1 U2 X Y Z w"},
    {poly, "GEMVER/gemver.cl", "gemver_kernel2", 4096, "n", "256", "0.5 n", "V1 V2 U1 U2 X Y Z w"},
    {poly, "GEMVER/gemver.cl", "gemver_kernel3", 4096, "n", "256", "1.5 n", "V1 V2 U1 U2 X Y Z w"},
    {poly, "GESUMMV/gesummv.cl", "gesummv_kernel", 4096, "n", "256", "1.5 0.5 n", "x y tmp"},
    {poly, "GRAMSCHM/gramschmidt.cl", "gramschmidt_kernel1", 2048, "256", "256", "i n n"},
    {poly, "GRAMSCHM/gramschmidt.cl", "gramschmidt_kernel2", 2048, "n", "256", "i n n"},
    {poly, "GRAMSCHM/gramschmidt.cl", "gramschmidt_kernel3", 2048, "n", "256", "i n n"},
    {poly, "JACOBI1D/jacobi1D.cl", "runJacobi1D_kernel1", 4096, "n", "256", "n", "", "1"},
    {poly, "JACOBI1D/jacobi1D.cl", "runJacobi1D_kernel2", 4096, "n", "256", "n", "", "1"},
    {poly, "JACOBI2D/jacobi2D.cl", "runJacobi2D_kernel1", 4096, "n n", "32 8", "n"},
    {poly, "JACOBI2D/jacobi2D.cl", "runJacobi2D_kernel2", 4096, "n n", "32 8", "n"},
    {poly, "LU/lu.cl", "lu_kernel1", 2048, "n", "256", "i n"},
    {poly, "LU/lu.cl", "lu_kernel2", 2048, "n n", "32 8", "i n"},
    {poly, "MVT/mvt.cl", "mvt_kernel1", 4096, "n", "32", "n", "x1 x2 y1 y2"},
    {poly, "MVT/mvt.cl", "mvt_kernel2", 4096, "n", "32", "n", "x1 x2 y1 y2"},
    {poly, "SYR2K/syr2k.cl", "syr2k_kernel", 1024, "n n", "32 8", "1.5 0.5 n n"},
    {poly, "SYRK/syrk.cl", "syrk_kernel", 1024, "n n", "32 8", "1.5 0.5 n n"},

    {rodinia, "backprop/backprop_kernel.cl", "bpnn_layerforward_ocl", 65536, "16 n", "16 16",
     "64 1024 n 16", "", "18"},
    {rodinia, "backprop/backprop_kernel.cl", "bpnn_adjust_weights_ocl", 65536, "16 n", "16 16",
     "16 n", "", "18"},
    {rodinia, "cfd/Kernels.cl", "compute_step_factor", 1572864, "n", "192", "n", "", "5"},
    {rodinia, "cfd/Kernels.cl", "time_step", 1572864, "n", "192", "1 n", "", "5"},
    {rodinia, "gaussian/gaussianElim_kernels.cl", "Fan2", 2048, "n n", "16 16", "n i", "b_dev"},
    {rodinia, "hotspot/hotspot_kernel.cl", "hotspot", 2048, "n n", "16 16",
     "2 n n 2 2 0.5 10 10 80 0.001", "", "n", "-DBLOCK_SIZE=16"},
    {rodinia, "hotspot3D/hotspotKernel.cl", "hotspotOpt1", 512, "n n", "64 4",
     "0.1 n n 8 0.1 0.1 0.1 0.1 0.1 0.1 0.4", "", "4096"},
    {rodinia, "kmeans/kmeans.cl", "kmeans_kernel_c", 524288, "n", "256", "n 5 34 0 0",
     "clusters membership", "34"},
    {rodinia, "kmeans/kmeans.cl", "kmeans_swap", 524288, "n", "256", "n 34", "clusters membership",
     "34"},
    {rodinia, "lud/lud_kernel.cl", "lud_internal", 2048, "512 512", "16 16", "1024 1024 n 0", "",
     "n", "-DBLOCK_SIZE=16"},
    {rodinia, "nn/nearestNeighbor_kernel.cl", "NearestNeighbor", 4194304, "n", "256", "n 30 90",
     "d_distances", "2"},
    {rodinia, "pathfinder/kernels.cl", "dynproc_kernel", 131072, "n", "256",
     "20 n 100 0 20 1 1024 1024", "gpuSrc gpuResults outputBuffer", "100"},

    {"", "", "invert", 1 << 28, "n", "256", "", "", "1"},
    {"", "", "brighten", 1 << 28, "n", "256", "n 40", "", "1"},
});

// The rows with no suite: one byte to a work-item.
inline constexpr const char* byte_kernels = R"(
kernel void invert(global uchar* pixels) {
    int i = get_global_id(0);
    pixels[i] = ~pixels[i];
}
kernel void brighten(global uchar* out, global const uchar* in, uint n, uchar by) {
    size_t i = get_global_id(0);
    if (i < n)
        out[i] = add_sat(in[i], by);
})";

} // namespace bench
