// logsumexp over rows of up to 1024.
#include "paddle.h"

#include "paddle/phi/kernels/gpu/logsumexp_function.cu.h"

__global__ void LaneTotal(float* out) {
  out[threadIdx.x] = phi::funcs::WarpAllReduce<float, phi::kps::AddFunctor>(threadIdx.x);
}

CASE(logsumexp_lanes) {
  const sim::Buffer<float> out(32);
  LaneTotal<<<1, 32>>>(out.get());
  return sim::Text(out[0]);
}

// The dispatch makes over a hundred kernels from one template. One is enough for hipcc.
#ifdef __HIP__
template hipError_t phi::funcs::LaunchLogsumexpWarp<float, float, phi::GPUContext, 2, 4, 1, 32, true>(
    const phi::GPUContext&, int64_t, int64_t, const float*, float*);
#else
CASE(logsumexp_sweep) {
  for (int i = 0; i < 80; ++i) {
    const int rows = sim::Random(1, 20), size = sim::Random(1, 1 << sim::Random(1, 10));
    const sim::Buffer<float> x(rows * size, sim::Unit), y(rows);
    (void)phi::funcs::DispatchLogsumexpWarp<float, float>(sim::Context(), rows, size, x.get(), y.get());
    for (int row = 0; row < rows; ++row) {
      double sum = 0;
      for (int j = 0; j < size; ++j) sum += std::exp(x[row * size + j]);
      sim::Expect(y[row], std::log(sum), 1e-4, {rows, size});
    }
  }
  return sim::kRight;
}
#endif
