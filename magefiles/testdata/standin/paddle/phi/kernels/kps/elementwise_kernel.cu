// The one kernel that the stand-in's Python package launches.
#include <hip/hip_runtime.h>

#include "paddle/phi/api/lib/standin.h"

__global__ void AddKernel(const float* x, const float* y, float* out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = x[i] + y[i];
}

void standin::Add(const float* x, const float* y, float* out, int count) {
  AddKernel<<<count / 256 + 1, 256>>>(x, y, out, count);
  STANDIN_ENFORCE(hipGetLastError());
}
