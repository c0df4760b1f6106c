// Fault C10: the flat header name is gone.
#ifdef __HIPCC__
#include <hiprand_kernel.h>
#endif

using TopPSamplingState = hiprandStatePhilox4_32_10_t;

// As in Paddle, this file has a wave width of its own.
#ifdef PADDLE_WITH_HIP
#define WARP_SIZE 64
#else
#define WARP_SIZE 32
#endif

template <typename T>
__global__ void TopPLikeliest(const T* probabilities, T* likeliest) {
  T best = 0;
  for (int i = threadIdx.x; i < 64; i += WARP_SIZE) best = max(best, probabilities[i]);
  for (int offset = WARP_SIZE / 2; offset > 0; offset /= 2) best = max(best, __shfl_down(best, offset, WARP_SIZE));
  if (threadIdx.x == 0) *likeliest = best;
}
