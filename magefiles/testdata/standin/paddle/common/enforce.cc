// Paddle's own header uses uint8_t without <cstdint>, which libstdc++ 15 no longer includes by the way.
#include "paddle/common/enforce.h"
