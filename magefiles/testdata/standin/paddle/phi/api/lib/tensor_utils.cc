// Fault C5: the field is now called type.
#include "paddle/phi/api/include/generated_api.h"
#include "paddle/phi/api/lib/standin.h"

int standin::DeviceOf(void* data) {
  hipPointerAttribute_t attr = {};
  hipError_t status = hipPointerGetAttributes(&attr, data);
  if (status == hipSuccess && attr.memoryType == hipMemoryTypeDevice) {
    return attr.device;
  }
  return kNoDevice;
}
