// Fault C10: the flat header name is gone.
#ifdef __HIPCC__
#include <hiprand_kernel.h>
#endif

using BinomialState = hiprandStatePhilox4_32_10_t;
