#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/cpp11_required.h>

#if THRUST_CPP_DIALECT >= 2011

#include <thrust/system/detail/generic/tag.h>

namespace thrust {
namespace system {
namespace detail {
namespace generic {

template <typename Policy, typename Iterator, typename Random>
__host__ __device__ void shuffle(
    thrust::execution_policy<Policy>& exec, Iterator first, Iterator last, Random&& random);

}  // namespace generic
}  // namespace detail
}  // namespace system
}  // namespace thrust

#include <thrust/system/detail/generic/shuffle.inl>

#endif
