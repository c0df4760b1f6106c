// reduceSum of rocm_device_function.h, and the broadcast gradients of elementwise_grad_base.h.
#include "paddle.h"

#include "paddle/phi/kernels/funcs/elementwise_grad_base.h"

__global__ void SumOfIndices(float* out) {
  const float sum = phi::backends::gpu::reduceSum<float>(threadIdx.x, threadIdx.x, blockDim.x);
  if (threadIdx.x == 0) *out = sum;
}

CASE(gradient_reduce_sum) {
  const sim::Buffer<float> out(1);
  SumOfIndices<<<1, 20>>>(out.get());
  return sim::Text(out[0]);
}

struct PassGradient {
  __host__ __device__ float operator()(float, float, float, float dout) const { return dout; }
};

// The gradient of the addition of a bias to [height, width]. With bias_first, the operands are swapped.
static void BiasGradient(const float* dout, int height, int width, bool bias_first, float* dbias) {
  const sim::Buffer<float> dx(height * width);
  phi::funcs::ElemwiseGradBroadcast1CUDA(nullptr, dout, dout, dout, dout, height, width, !bias_first, PassGradient(),
                                         PassGradient(), bias_first ? dbias : dx.get(), bias_first ? dx.get() : dbias);
}

// Column 0 adds up to 1634, and column 1 to 1422.
static std::string FirstColumn(int height) {
  const int width = 32;
  const sim::Buffer<float> dout(height * width, sim::One), dbias(width);
  dout[0] = 1634 - (height - 1);
  dout[1] = 1422 - (height - 1);
  BiasGradient(dout.get(), height, width, false, dbias.get());
  return sim::Text(dbias[0]);
}

// From 16 rows and columns, a block takes a tile of 32 by 32. Below, it takes one column to reduceSum.
CASE(gradient_tile) { return FirstColumn(40); }
CASE(gradient_column) { return FirstColumn(8); }

CASE(gradient_sweep) {
  for (int i = 0; i < 40; ++i) {
    const int height = sim::Random(1, 1 << sim::Random(3, 11)), width = sim::Random(1, 1 << sim::Random(2, 6));
    const sim::Buffer<float> dout(height * width, sim::Small), dbias(width), dtiled(width);
    BiasGradient(dout.get(), height, width, i % 2, dbias.get());
    // The general broadcast launches this twin of the tile kernel with the same block.
    phi::funcs::FastCommonGradBroadcastCUDAKernelHeight<uint32_t>
        <<<(width + BLOCK_X - 1) / BLOCK_X, dim3(BLOCK_X, BLOCK_Y)>>>(
            dout.get(), dout.get(), dout.get(), dout.get(), height, width, PassGradient(), dtiled.get(), height, width, i % 2);
    for (int column = 0; column < width; ++column) {
      float want = 0;
      for (int row = 0; row < height; ++row) want += dout[row * width + column];
      sim::Expect(dbias[column], want, 0, {height, width});
      sim::Expect(dtiled[column], want, 0, {height, width});
    }
  }
  return sim::kRight;
}

// hipcc compiles these files as one, and reduce_gpu_kernel.h has members of these names.
#undef BLOCK_X
#undef BLOCK_Y
