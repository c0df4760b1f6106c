// Writes the table of functions that pybind.cc exports.
#include "paddle/fluid/platform/enforce.h"
#include "paddle/phi/api/lib/standin.h"

// Like Paddle's generator, this one needs phi_core, and so every symbol that phi_core needs.
auto* needs_phi_core = &standin::DeviceOf;

int main(int, char** argv) {
  std::ofstream out(argv[1]);
  for (const char* name : {"device_count", "set_device", "device_of", "upload", "download", "add"}) {
    out << "{\"" << name << "\", Guarded<" << name << ">, METH_VARARGS, nullptr},\n";
  }
  return out.flush() ? 0 : 1;
}
