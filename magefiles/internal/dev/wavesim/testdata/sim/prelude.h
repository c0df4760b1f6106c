// Precompiled, and included first in every simulated file. It may hold no header that a wave group edits.
#pragma once

#include "paddle.h"

#include "paddle/phi/backends/context_pool.h"
#include "paddle/phi/backends/gpu/gpu_dnn.h"
#include "paddle/phi/backends/gpu/gpu_launch_config.h"
#include "paddle/phi/kernels/funcs/eigen/eigen_function.h"
#include "paddle/phi/kernels/funcs/math_function.h"

#include "device.h"
#include "unmodelled.h"

// The headers above took their host branches, so float16 and Eigen compute in software. Kernel headers take HIP's.
#define __HIPCC__ 1
