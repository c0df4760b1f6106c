// layer_norm(residual + x), fused.
#include "paddle.h"

#include "paddle/phi/kernels/fusion/gpu/fused_layernorm_residual_dropout_bias.h"

template <typename T>
static std::string CheckLayerNorm(int rows, int size) {
  const int count = rows * size;
  const sim::Buffer<T> x(count, sim::Unit), residual(count, sim::Unit), sum(count), y(count);
  const sim::Buffer<float> scale(size, sim::One), shift(size, sim::Zero), means(rows), variances(rows);
  phi::fusion::LaunchLayernormResidualDropoutBias<T, uint8_t, float>(
      rows, size, 0, 0, 0.0f, 0.0f, true, true, x.get(), residual.get(), nullptr, scale.get(), shift.get(), nullptr,
      sum.get(), y.get(), means.get(), variances.get(), sim::Context());
  auto input = [&](int i) { return static_cast<float>(x[i]) + static_cast<float>(residual[i]); };
  for (int first = 0; first < count; first += size) {
    double mean = 0, square = 0;
    for (int i = first; i < first + size; ++i) {
      mean += input(i) / size;
      square += input(i) * input(i) / size;
    }
    const double deviation = std::sqrt(square - mean * mean), tolerance = sizeof(T) == 2 ? 3e-3 : 1e-4;
    for (int i = first; i < first + size; ++i) {
      sim::Expect(static_cast<float>(y[i]), (input(i) - mean) / deviation, tolerance, {rows, size});
    }
  }
  return sim::kRight;
}

CASE(layernorm_float_1024) { return CheckLayerNorm<float>(4, 1024); }
CASE(layernorm_half_768) { return CheckLayerNorm<phi::float16>(4, 768); }
CASE(layernorm_half_1280) { return CheckLayerNorm<phi::float16>(4, 1280); }
CASE(layernorm_half_1792) { return CheckLayerNorm<phi::float16>(4, 1792); }

// Every width that takes the edited kernel.
CASE(layernorm_sweep) {
  for (int size : {768, 1024, 1280, 1536, 1792, 2048, 3072, 4096}) {
    CheckLayerNorm<float>(sim::Random(1, 9), size);
    CheckLayerNorm<phi::float16>(sim::Random(1, 9), size);
  }
  return sim::kRight;
}
