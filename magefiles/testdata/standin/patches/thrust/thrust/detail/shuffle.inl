#include <thrust/detail/config.h>
#include <thrust/detail/cpp11_required.h>

#if THRUST_CPP_DIALECT >= 2011

#include <thrust/iterator/iterator_traits.h>
#include <thrust/shuffle.h>
#include <thrust/system/detail/generic/shuffle.h>

namespace thrust {

__thrust_exec_check_disable__
template <typename Policy, typename Iterator, typename Random>
__host__ __device__ void shuffle(
    const thrust::detail::execution_policy_base<Policy>& exec, Iterator first, Iterator last, Random&& random) {
  auto& policy = thrust::detail::derived_cast(thrust::detail::strip_const(exec));
  thrust::system::detail::generic::shuffle(policy, first, last, random);
}

}  // namespace thrust

#endif
