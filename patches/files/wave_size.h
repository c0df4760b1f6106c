// Added by model-paddle. SPDX-License-Identifier: Apache-2.0

#pragma once

// The lanes in a wave of the GPUs that this build is for: 64 on gfx9 and older,
// 32 from gfx10. It is written in, not detected, because host code sizes
// launches and shared memory by it and cannot see the GPU's macros.
#define PADDLE_HIP_WAVE_SIZE {{wave_size}}

#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__)
#if defined(__GFX7__) || defined(__GFX8__) || defined(__GFX9__)
#if PADDLE_HIP_WAVE_SIZE != 64
#error "This Paddle is for GPUs with 32-lane waves (gfx10 and later), and would compute wrongly on this one. Change --offload-arch, or use a Paddle built for this GPU."
#endif
#elif PADDLE_HIP_WAVE_SIZE != 32
#error "This Paddle is for GPUs with 64-lane waves (gfx9), and would compute wrongly on this one. Change --offload-arch, or use a Paddle built for this GPU."
#endif
#endif
