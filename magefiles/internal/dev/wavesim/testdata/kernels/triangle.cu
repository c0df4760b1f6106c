// The upper-triangle twin of mask.cu, which has its own WARP_SIZE.
#include "paddle.h"

#include "paddle/phi/kernels/fusion/gpu/fused_softmax_mask_upper_triangle_utils.h"

#include "mask_rows.h"

template <int kWidth>
struct TriangleSum {
  __device__ void operator()(float* sum) {
    phi::fusion::warp_reduce_upper_tri<float, 1, kWidth, phi::fusion::AddOP_upper_tri>(sum);
  }
};

CASE(triangle_sum) { return MaskRowOf64<TriangleSum, WARP_SIZE>(); }
CASE(triangle_sweep) { return SweepMaskRows<TriangleSum, WARP_SIZE>(); }
