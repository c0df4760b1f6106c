// What the stand-in's libraries offer each other. A failure throws.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <stdexcept>
#include <string>

// __FILE__ puts the source path in the libraries, as Paddle's own checks do.
#define STANDIN_ENFORCE(call)                                                                  \
  if (hipError_t status = (call); status != hipSuccess)                                        \
  throw std::runtime_error(std::string(hipGetErrorName(status)) + " (at " __FILE__ ":" + \
                           std::to_string(__LINE__) + ")")

namespace standin {

// The GPU that holds data, or -1.
int DeviceOf(void* data);
float* Allocate(std::size_t count);
void Add(const float* x, const float* y, float* out, int count);

}  // namespace standin
