// Meets fault C11.
#include <thrust/shuffle.h>

struct OneThread : thrust::execution_policy<OneThread> {};

__global__ void ShuffleBatchKernel(int* order, int count, unsigned seed) {
  thrust::shuffle(OneThread{}, order, order + count, [&seed] { return seed = seed * 1664525u + 1013904223u; });
}
