// Fault C10: the flat header name is gone.
#ifdef __HIPCC__
#include <hiprand_kernel.h>
#endif

using PoissonState = hiprandStatePhilox4_32_10_t;
