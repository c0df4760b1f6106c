// Softmax over long rows, such as a vocabulary.
#include "paddle.h"

#include "paddle/phi/kernels/gpudnn/softmax_gpudnn.h"

static void CheckSoftmax(int rows, int size) {
  const sim::Buffer<float> x(rows * size, sim::Unit), y(rows * size);
  phi::LaunchKeMatrixSoftmaxForwardKernel<float, int, false>(sim::Context(), y.get(), x.get(), rows, size);
  for (int row = 0; row < rows; ++row) {
    double sum = 0;
    for (int i = row * size; i < (row + 1) * size; ++i) sum += std::exp(x[i]);
    for (int i = row * size; i < (row + 1) * size; ++i) sim::Expect(y[i] * sum / std::exp(x[i]), 1, 1e-4, {rows, size});
  }
}

CASE(softmax_vocabulary) {
  CheckSoftmax(2, 103424);
  return sim::kRight;
}

CASE(softmax_zeroed_slot) {
  sim::poison = 0;
  CheckSoftmax(2, 103424);
  return sim::kRight;
}

// Paddle sends rows of 100,000 and more here. Shorter ones try the smaller blocks.
CASE(softmax_sweep) {
  for (int i = 0; i < 24; ++i) CheckSoftmax(sim::Random(1, 3), sim::Random(513, 1 << sim::Random(10, 17)));
  return sim::kRight;
}
