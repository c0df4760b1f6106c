// The block-wide reductions of math_cuda_utils.h.
#include "paddle.h"

#include "paddle/phi/kernels/funcs/math_cuda_utils.h"

enum BlockResult { kBlockSum, kBlockMax, kBlockMin, kBlockSumV2, kBlockMaxV2, kBlockPartialMin, kBlockResults };

__global__ void BlockReductions(const float* x, float* out) {
  using namespace phi::funcs;
  const float value = x[threadIdx.x];
  float results[kBlockResults] = {BlockReduceSum(value, FINAL_MASK), BlockReduceMax(value, FINAL_MASK),
                                  BlockReduceMin(value, FINAL_MASK), value, value};
  BlockReduceSumV2<float, 1>(&results[kBlockSumV2]);
  BlockReduceMaxV2<float, 1>(&results[kBlockMaxV2]);
  results[kBlockPartialMin] = PartialBlockReduceMin(value, FINAL_MASK);
  if (threadIdx.x != 0) return;
  for (int i = 0; i < kBlockResults; ++i) out[i] = results[i];
}

static std::string BlockOf64(BlockResult result) {
  const sim::Buffer<float> x(64, sim::Index), out(kBlockResults);
  BlockReductions<<<1, 64>>>(x.get(), out.get());
  return sim::Text(out[result]);
}

CASE(block_sum) { return BlockOf64(kBlockSum); }
CASE(block_max) { return BlockOf64(kBlockMax); }
CASE(block_sum_v2) { return BlockOf64(kBlockSumV2); }
CASE(block_max_v2) { return BlockOf64(kBlockMaxV2); }

CASE(block_sweep) {
  for (int threads = sim::lanes; threads <= 1024; threads += sim::lanes) {
    const sim::Buffer<float> x(threads, [](int) { return sim::Random(-9999, 9999); }), out(kBlockResults);
    BlockReductions<<<1, threads>>>(x.get(), out.get());
    const float sum = std::accumulate(x.get(), x.get() + threads, 0.0f);
    const auto [low, high] = std::minmax_element(x.get(), x.get() + threads);
    // The last would fail if poison were small: see docs/wave-size.md.
    const float want[kBlockResults] = {sum, *high, *low, sum, *high, *low};
    for (int i = 0; i < kBlockResults; ++i) sim::Expect(out[i], want[i], 0, {threads, i});
  }
  return sim::kRight;
}
