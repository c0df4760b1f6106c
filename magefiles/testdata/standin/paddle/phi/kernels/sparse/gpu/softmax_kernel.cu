// text_only: the wave tests run it on their simulator. As in Paddle, the launch fixes a width and the kernel does not.
#include "paddle/phi/kernels/funcs/math_cuda_utils.h"

__global__ void SparseRowSumKernel(const float* x, int size, float* sums) {
  float sum = 0;
  for (int i = threadIdx.x; i < size; i += warpSize) sum += x[threadIdx.y * size + i];
  sums[threadIdx.y] = phi::funcs::WarpReduceSum(sum, FINAL_MASK);
}

void SumFourSparseRows(const float* x, int size, float* sums) {
  dim3 block(32, 4);
  SparseRowSumKernel<<<1, block>>>(x, size, sums);
}
