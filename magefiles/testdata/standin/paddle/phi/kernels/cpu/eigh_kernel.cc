// Meets faults C4 and C12: a host file that reaches Thrust, and float16.h, through Paddle's own headers.
#include "paddle/phi/backends/gpu/gpu_context.h"
#include "paddle/phi/core/kernel_registry.h"
#include "paddle/phi/kernels/funcs/blas/blas.h"
#include "paddle/phi/kernels/funcs/values_vectors_functor.h"

hipFloatComplex ToHip(phi::dtype::complex<float> value) { return static_cast<hipFloatComplex>(value); }
