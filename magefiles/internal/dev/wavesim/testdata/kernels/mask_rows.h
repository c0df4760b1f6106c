#pragma once

#include "cases.h"

template <typename Sum>
__global__ void MaskRowSums(const float* x, int size, float* out) {
  float sum = 0;
  for (int i = threadIdx.x; i < size; i += blockDim.x) sum += x[threadIdx.y * size + i];
  Sum()(&sum);
  if (threadIdx.x == 0) out[threadIdx.y] = sum;
}

template <template <int> class Sum, int kWidth>
std::string MaskRowOf64() {
  const sim::Buffer<float> x(64, sim::Index), out(1);
  MaskRowSums<Sum<kWidth>><<<1, kWidth>>>(x.get(), 64, out.get());
  return sim::Text(out[0]);
}

template <template <int> class Sum, int kWidth>
std::string SweepMaskRows() {
  const int rows = 128 / kWidth;
  for (int i = 0; i < 20; ++i) {
    const int size = sim::Random(1, 2048);
    const sim::Buffer<float> x(rows * size, sim::Small), out(rows);
    MaskRowSums<Sum<kWidth>><<<1, dim3(kWidth, rows)>>>(x.get(), size, out.get());
    for (int row = 0; row < rows; ++row) {
      sim::Expect(out[row], std::accumulate(&x[row * size], &x[row * size] + size, 0.0f), 0, {kWidth, size});
    }
  }
  if constexpr (kWidth > 32) return SweepMaskRows<Sum, kWidth / 2>();
  return sim::kRight;
}
