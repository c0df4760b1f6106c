// The row sums of the fused softmax-mask kernels, which give each row min(its length, WARP_SIZE) lanes.
#include "paddle.h"

#include "paddle/phi/kernels/fusion/gpu/fused_softmax_mask_utils.h"

#include "mask_rows.h"

template <int kWidth>
struct MaskSum {
  __device__ void operator()(float* sum) { phi::fusion::warp_reduce<float, 1, kWidth, phi::fusion::AddOP>(sum); }
};

CASE(mask_sum) { return MaskRowOf64<MaskSum, WARP_SIZE>(); }
CASE(mask_sweep) { return SweepMaskRows<MaskSum, WARP_SIZE>(); }
