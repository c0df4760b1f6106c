// Softmax and its gradient over long BF16 rows, from Paddle's own dispatch down. MIOpen has no such kernel.
#include "paddle.h"

#include "paddle/phi/kernels/gpudnn/softmax_gpudnn.h"

// The dispatch only asks whether there is a handle.
phi::dnnHandle_t phi::GPUContext::cudnn_handle() const { return reinterpret_cast<phi::dnnHandle_t>(1); }

static void CheckSoftmax(int rows, int size) {
  using T = phi::bfloat16;
  auto x = sim::Tensor<T>({rows, size}, sim::Unit), dy = sim::Tensor<T>({rows, size}, sim::Unit);
  auto y = sim::Tensor<T>({rows, size}), dx = sim::Tensor<T>({rows, size});
  phi::SoftmaxForwardCUDAKernelDriverImpl<T, int, false>(sim::Context(), x, -1, &y);
  phi::SoftmaxBackwardCUDAKernelDriverImpl<T, int, false>(sim::Context(), y, dy, -1, &dx);
  auto at = [](const phi::DenseTensor& tensor, int i) { return static_cast<float>(tensor.data<T>()[i]); };
  for (int first = 0; first < rows * size; first += size) {
    double sum = 0, product = 0;
    for (int i = first; i < first + size; ++i) {
      sum += std::exp(at(x, i));
      product += at(dy, i) * at(y, i);
    }
    for (int i = first; i < first + size; ++i) {
      sim::Expect(at(y, i) * sum / std::exp(at(x, i)), 1, 1e-2, {rows, size});
      sim::Expect(at(dx, i) / at(y, i), at(dy, i) - product, 3e-2, {rows, size});
    }
  }
}

CASE(long_rows) {
  try {
    CheckSoftmax(45, 513);
    for (int size : {625, 1024, 1025, 18385, 103424}) CheckSoftmax(2, size);
  } catch (const common::enforce::EnforceNotMet&) {
    return "refused";
  }
  return sim::kRight;
}
