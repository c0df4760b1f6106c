// Meets faults C8 and C9 in Paddle's own header. The second shows only once the template is instantiated.
#include "paddle/phi/backends/gpu/gpu_context.h"
#include "paddle/phi/core/kernel_registry.h"
#include "paddle/phi/kernels/funcs/top_k_function_cuda.h"

void TopK(const float* rows, int count, int width, int k, float* values, int64_t* indices) {
  phi::funcs::KeMatrixTopK<float, 5, 32><<<count, 32>>>(values, k, indices, rows, width, width, k, count, count);
}
