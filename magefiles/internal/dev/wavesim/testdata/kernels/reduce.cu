// reduce_gpu_kernel.h: sum, mean, max and global average pooling.
#include "paddle.h"

#include "paddle/phi/kernels/gpu/reduce.h"

#include "reduce_sweep.h"

template <template <typename, typename, typename> class Op>
static phi::DenseTensor GpuReduce(const phi::DenseTensor& x, int axis) {
  auto y = sim::Tensor<float>({x.numel() / x.dims()[axis]});
  phi::funcs::ReduceGpuKernel<float, float, Op>(sim::Context(), x, &y, {axis});
  return y;
}

template <template <typename, typename, typename> class Op>
static std::string GpuReduceRow(int size, int (*fill)(int)) {
  return sim::Text(GpuReduce<Op>(sim::Tensor<float>({1, size}, fill), 1).template data<float>()[0]);
}

CASE(reduce_sum) { return GpuReduceRow<phi::kps::SumOps>(64, sim::Index); }
CASE(reduce_max) { return GpuReduceRow<phi::kps::MaxOps>(64, sim::Index); }
CASE(reduce_400_ones) { return GpuReduceRow<phi::kps::SumOps>(400, sim::One); }
CASE(reduce_1024_ones) { return GpuReduceRow<phi::kps::SumOps>(1024, sim::One); }

CASE(reduce_sweep) {
  SweepReduce(GpuReduce<phi::kps::SumOps>, std::plus<float>());
  SweepReduce(GpuReduce<phi::kps::MaxOps>, fmaxf);
  return sim::kRight;
}
