// The stand-in's .cu files, which have the faults read in Paddle's. Each comes with a width of its own.
#include "paddle.h"

#include "paddle/phi/kernels/fusion/gpu/fused_layernorm_kernel.cu"
#include "paddle/phi/kernels/sparse/gpu/softmax_grad_kernel.cu"
#include "paddle/phi/kernels/sparse/gpu/softmax_kernel.cu"
#include "paddle/phi/kernels/gpu/top_p_sampling_kernel.cu"

CASE(top_p) {
  const sim::Buffer<float> probabilities(64, sim::Index), likeliest(1);
  TopPLikeliest<<<1, WARP_SIZE>>>(probabilities.get(), likeliest.get());
  return sim::Text(likeliest[0]);
}

static std::string RowTotalSeenBy(int thread) {
  const sim::Buffer<float> x(256, sim::Index), totals(256);
  phi::fusion::RowTotal<<<1, 256>>>(x.get(), totals.get());
  sim::Expect(totals[thread], 255 * 128, 0, {thread});
  return sim::kRight;
}

CASE(layernorm_first_wave) { return RowTotalSeenBy(0); }
CASE(layernorm_last_wave) { return RowTotalSeenBy(255); }

static std::string SparseRows(int rows, void (*sum)(const float*, int, float*)) {
  const sim::Buffer<float> x(rows * 100, sim::Small), sums(rows);
  sum(x.get(), 100, sums.get());
  for (int row = 0; row < rows; ++row) {
    sim::Expect(sums[row], std::accumulate(&x[row * 100], &x[row * 100] + 100, 0.0f), 0, {row});
  }
  return sim::kRight;
}

CASE(sparse) { return SparseRows(4, SumFourSparseRows); }
CASE(sparse_grad) { return SparseRows(16, SumSixteenSparseRows); }
