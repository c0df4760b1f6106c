#include "paddle/phi/backends/dynload/dynamic_loader.h"

#include <dlfcn.h>

void* phi::dynload::GetCUDADsoHandle() { return dlopen("libamdhip64.so", RTLD_LAZY | RTLD_LOCAL); }
