// Meets fault C10 in a host file.
#include "paddle/phi/backends/dynload/rocsparse.h"

void* phi::dynload::rocsparse_dso_handle = nullptr;
