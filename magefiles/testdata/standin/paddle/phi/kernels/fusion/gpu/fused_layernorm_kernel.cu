// text_only: the wave tests run it on their simulator. It has the two faults of Paddle's file.
namespace phi::fusion {

#ifdef PADDLE_WITH_HIP
constexpr int kWarpSize = 64;
#else
constexpr int kWarpSize = 32;
#endif

__device__ float WaveTotal(float value) {
  for (int step = kWarpSize / 2; step > 0; step /= 2) value += __shfl_down(value, step, kWarpSize);
  return value;
}

// Gives every thread the sum of x over the block.
__global__ void RowTotal(const float* x, float* totals) {
  __shared__ float partial[kWarpSize];
  __shared__ float total;
  const int lane = threadIdx.x % kWarpSize, wave = threadIdx.x / kWarpSize;
  const float own = WaveTotal(x[threadIdx.x]);
  if (lane == 0) partial[wave] = own;
  __syncthreads();
  if (wave == 0) {
    const float part = lane < blockDim.x / kWarpSize ? partial[lane] : 0;
#ifdef PADDLE_WITH_HIP
    __syncthreads();
#else
    __syncwarp();
#endif
    const float all = WaveTotal(part);
    if (lane == 0) total = all;
  }
  __syncthreads();
  totals[threadIdx.x] = total;
}

}  // namespace phi::fusion
