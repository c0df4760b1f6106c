// A HIP file of phi_core that the recipe leaves alone.
#include <hip/hip_runtime.h>

__global__ void SetZero(float* values) { values[threadIdx.x] = 0; }
