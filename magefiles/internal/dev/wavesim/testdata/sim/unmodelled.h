// Intrinsics that Paddle's headers name and no case runs. They have no bodies, so a case that did would not link.
#pragma once

#include <hip/hip_fp16.h>

template <typename T>
T atomicCAS(T* address, std::common_type_t<T> expected, std::common_type_t<T> value);
template <typename T>
T atomicMax(T* address, std::common_type_t<T> value);
template <typename T>
T atomicMin(T* address, std::common_type_t<T> value);
int __float_as_int(float);
long long __double_as_longlong(double);

__half hexp(__half);
__half hrsqrt(__half);
__half __habs(__half);
__half __hmax(__half, __half);
__half __low2half(__half2);
__half __high2half(__half2);
__half2 __halves2half2(__half, __half);
__half2 __hadd2(__half2, __half2);
