// Fault C6: the header declares three lists of wrappers, and one is defined here.
#include "paddle/phi/backends/dynload/rocm_driver.h"

namespace phi::dynload {

std::once_flag rocm_dso_flag;
void* rocm_dso_handle = nullptr;

#define DEFINE_WRAP(__name) DynLoad__##__name __name

ROCM_ROUTINE_EACH(DEFINE_WRAP);

bool HasCUDADriver() { return GetCUDADsoHandle() != nullptr; }

}  // namespace phi::dynload
