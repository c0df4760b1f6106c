// compute_primitives.h, through ReduceKernel and masked_select.
#include "paddle.h"

#include "paddle/phi/kernels/funcs/reduce_function.h"
#include "paddle/phi/kernels/funcs/select_impl.cu.h"

#include "reduce_sweep.h"

static phi::DenseTensor PrimitiveSum(const phi::DenseTensor& x, int axis) {
  using Identity = phi::kps::IdentityFunctor<float>;
  auto y = sim::Tensor<float>({x.numel() / x.dims()[axis]});
  phi::funcs::ReduceKernel<float, float, phi::kps::AddFunctor, Identity>(sim::Context(), x, &y, Identity(), {axis});
  return y;
}

struct KeepMasked {
  __device__ void operator()(float* out, const bool* mask, const float* in, int count) {
    for (int i = 0; i < count; ++i) {
      if (mask[i]) *out++ = in[i];
    }
  }
};

// The positions at which mask is true.
static phi::DenseTensor Positions(const phi::DenseTensor& mask) {
  phi::DenseTensor out;
  const auto positions = sim::Tensor<float>({mask.numel()}, sim::Index);
  phi::funcs::SelectKernel<bool, float, float, 1>(sim::Context(), mask, positions, &out, KeepMasked());
  return out;
}

// Two rows, since a single one goes to hipCUB.
CASE(primitives_sum) { return sim::Text(PrimitiveSum(sim::Tensor<float>({2, 64}, sim::Index), 1).data<float>()[0]); }

// Short rows put 128 of them in a block, each with a slot of shared memory.
CASE(primitives_300x2) {
  return sim::Text(PrimitiveSum(sim::Tensor<float>({300, 2}, sim::Index), 1).data<float>()[127]);
}

CASE(primitives_count) { return sim::Text(Positions(sim::Tensor<bool>({100}, sim::One)).numel()); }

CASE(primitives_sweep) {
  SweepReduce(PrimitiveSum, std::plus<float>());
  for (int i = 0; i < 30; ++i) {
    const int size = sim::Random(1, 1 << sim::Random(3, 13));
    const auto mask = sim::Tensor<bool>({size}, [](int) { return sim::Random(0, 2) > 0; });
    const bool* kept = mask.data<bool>();
    const auto out = Positions(mask);
    sim::Expect(out.numel(), std::count(kept, kept + size, true), 0, {size});
    for (int position = 0, found = 0; position < size; ++position) {
      if (kept[position]) sim::Expect(out.data<float>()[found++], position, 0, {size});
    }
  }
  return sim::kRight;
}
