// The channel sum of correlation. Its kernel skips shared memory where the block is one wave.
#include "paddle.h"

#include "paddle/phi/kernels/funcs/correlation_funcs.cu.h"

__global__ void ChannelSum(const float* x, int channels, float* out) {
  float sum = 0;
  for (int i = threadIdx.x; i < channels; i += blockDim.x) sum += x[i];
  sum = blockDim.x == warpSize ? phi::warpReduceSum(sum) : phi::blockReduceSum(sum);
  if (threadIdx.x == 0) *out = sum;
}

static float SumChannels(const float* x, int channels) {
  const sim::Buffer<float> out(1);
  ChannelSum<<<1, THREADS_PER_BLOCK>>>(x, channels, out.get());
  return out[0];
}

CASE(correlation_sum) { return sim::Text(SumChannels(sim::Buffer<float>(64, sim::Index).get(), 64)); }

CASE(correlation_sweep) {
  for (int i = 0; i < 40; ++i) {
    const int channels = sim::Random(1, 512);
    const sim::Buffer<float> x(channels, sim::Small);
    sim::Expect(SumChannels(x.get(), channels), std::accumulate(x.get(), x.get() + channels, 0.0f), 0, {channels});
  }
  return sim::kRight;
}
