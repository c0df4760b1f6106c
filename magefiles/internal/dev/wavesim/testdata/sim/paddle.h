// Paddle's real DenseTensor and GPUContext on the simulator's memory.
#pragma once

#include "paddle/phi/backends/gpu/gpu_context.h"
#include "paddle/phi/core/kernel_registry.h"

#include "cases.h"

namespace sim {

const phi::GPUContext& Context();

// A tensor that holds poison.
template <typename T>
phi::DenseTensor Tensor(const std::vector<int64_t>& shape) {
  phi::DenseTensor tensor;
  tensor.Resize(common::make_ddim(shape));
  Context().Alloc<T>(&tensor);
  return tensor;
}

template <typename T, typename Fill>
phi::DenseTensor Tensor(const std::vector<int64_t>& shape, Fill fill) {
  phi::DenseTensor tensor = Tensor<T>(shape);
  T* data = tensor.data<T>();
  for (int i = 0, size = tensor.numel(); i < size; ++i) data[i] = static_cast<T>(fill(i));
  return tensor;
}

}  // namespace sim
