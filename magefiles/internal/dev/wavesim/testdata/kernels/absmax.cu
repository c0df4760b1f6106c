// The scale of attention's int8 cache.
#include "paddle.h"

#include "paddle/phi/kernels/funcs/aligned_vector.h"
#include "paddle/phi/kernels/fusion/gpu/mmha_util.cu.h"

__global__ void LargestMagnitude(const float* x, float* out) {
  const float largest = phi::fusion::BlockReduceAbsMax(x[threadIdx.x], 0xffffffff);
  if (threadIdx.x == 0) *out = largest;
}

static float Largest(const float* x, int threads) {
  const sim::Buffer<float> out(1);
  LargestMagnitude<<<1, threads>>>(x, out.get());
  return out[0];
}

CASE(absmax_1024) { return sim::Text(Largest(sim::Buffer<float>(1024, sim::Index).get(), 1024)); }

CASE(absmax_sweep) {
  for (int threads = 32; threads <= 1024; threads += 32) {
    const sim::Buffer<float> x(threads, [](int) { return sim::Random(0, 9999); });
    sim::Expect(Largest(x.get(), threads), *std::max_element(x.get(), x.get() + threads), 0, {threads});
  }
  return sim::kRight;
}
