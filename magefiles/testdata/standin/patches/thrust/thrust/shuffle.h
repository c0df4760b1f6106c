// Fault C11: this file and the three that it leads to were written for an old Thrust, and hide rocThrust's own.
#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/cpp11_required.h>

#if THRUST_CPP_DIALECT >= 2011

#include <thrust/detail/execution_policy.h>

namespace thrust {

template <typename Policy, typename Iterator, typename Random>
__host__ __device__ void shuffle(
    const thrust::detail::execution_policy_base<Policy>& exec, Iterator first, Iterator last, Random&& random);

}  // namespace thrust

#include <thrust/detail/shuffle.inl>
#endif
