// Fault C10: the flat header name is gone.
#ifdef __HIPCC__
#include <hiprand.h>
#include <hiprand_kernel.h>
#endif

using ClassCenterSampleState = hiprandStatePhilox4_32_10_t;
