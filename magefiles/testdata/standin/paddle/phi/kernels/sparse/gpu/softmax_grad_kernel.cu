// text_only: the wave tests run it on their simulator. It has the fault of softmax_kernel.cu.
#include "paddle/phi/kernels/funcs/math_cuda_utils.h"

__global__ void SparseRowSumKernel(const float* x, int size, float* sums);

void SumSixteenSparseRows(const float* x, int size, float* sums) {
  dim3 block(32, 16);
  SparseRowSumKernel<<<1, block>>>(x, size, sums);
}
