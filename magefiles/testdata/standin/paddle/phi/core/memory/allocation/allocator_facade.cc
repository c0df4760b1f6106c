// Fault C7: CUDA's headers are included for HIP too.
#include "paddle/phi/api/lib/standin.h"

#if defined(PADDLE_WITH_CUDA) || defined(PADDLE_WITH_HIP)
#include "paddle/phi/backends/dynload/rocm_driver.h"
#include "paddle/phi/core/platform/device/gpu/gpu_info.h"

#if defined(PADDLE_WITH_CUDA)
#include "paddle/phi/backends/gpu/cuda/cuda_graph.h"
#elif defined(PADDLE_WITH_HIP)
#include "paddle/phi/backends/gpu/rocm/hip_graph.h"
#endif

#include "paddle/phi/backends/dynload/cuda_driver.h"
#include "paddle/phi/core/memory/allocation/cuda_malloc_async_allocator.h"
#include "paddle/phi/core/memory/allocation/cuda_virtual_mem_allocator.h"
#include "paddle/phi/core/memory/allocation/virtual_memory_auto_growth_best_fit_allocator.h"

#ifdef PADDLE_WITH_HIP
#include "paddle/phi/core/memory/allocation/cuda_malloc_async_allocator.h"  // NOLINT
#endif
#endif

namespace standin {

float* Allocate(std::size_t count) {
  float* data = nullptr;
  STANDIN_ENFORCE(hipMalloc(&data, count * sizeof(float)));
  return data;
}

// These need the wrappers that fault C6 leaves undefined. Their addresses keep the need at any -O.
const void* virtual_memory_routines[] = {&phi::dynload::hipMemCreate, &phi::dynload::hipMemRelease,
                                         &phi::dynload::hipGraphNodeGetType};

}  // namespace standin
