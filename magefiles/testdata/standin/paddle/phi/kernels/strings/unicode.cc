// As in enforce.cc, for uint32_t.
#include "paddle/phi/kernels/strings/unicode.h"
