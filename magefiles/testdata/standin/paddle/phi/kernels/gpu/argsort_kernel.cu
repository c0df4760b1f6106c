// Fault C8: rocPRIM no longer has these templates.
#include <rocprim/block/block_radix_sort.hpp>

#include "paddle/phi/common/bfloat16.h"
#include "paddle/phi/common/float16.h"

#ifdef __HIPCC__
namespace rocprim {
namespace detail {
template <>
struct radix_key_codec_base<phi::dtype::float16> : radix_key_codec_integral<phi::dtype::float16, uint16_t> {};
template <>
struct radix_key_codec_base<phi::dtype::bfloat16> : radix_key_codec_integral<phi::dtype::bfloat16, uint16_t> {};

#if HIP_VERSION >= 50400000
template <>
struct float_bit_mask<phi::dtype::float16> : float_bit_mask<rocprim::half> {};
#endif
}  // namespace detail
}  // namespace rocprim
#else
#error "The stand-in builds only for HIP"
#endif

__global__ void ArgsortKernel(phi::dtype::float16* values) {
  phi::dtype::float16 mine[1] = {values[threadIdx.x]};
  rocprim::block_radix_sort<phi::dtype::float16, 64, 1>().sort(mine);
  values[threadIdx.x] = mine[0];
}
