# Faults C1 and C2: the folders of ROCm 5, and Hygon's GPU targets.
if(NOT DEFINED ENV{ROCM_PATH})
  set(ROCM_PATH
      "/opt/rocm"
      CACHE PATH "ROCm's folder")
  set(HIP_PATH
      ${ROCM_PATH}/hip
      CACHE PATH "HIP's folder")
else()
  set(ROCM_PATH
      $ENV{ROCM_PATH}
      CACHE PATH "ROCm's folder")
  set(HIP_PATH
      ${ROCM_PATH}/hip
      CACHE PATH "HIP's folder")
endif()
set(HIP_CLANG_PATH ${ROCM_PATH}/llvm/bin CACHE PATH "clang's folder")
set(CMAKE_MODULE_PATH "${HIP_PATH}/cmake" ${CMAKE_MODULE_PATH})
list(PREPEND CMAKE_PREFIX_PATH "${ROCM_PATH}")

find_package(HIP REQUIRED)
include_directories(${ROCM_PATH}/include)

macro(find_hip_version header)
  file(STRINGS ${header} hip_major REGEX "define HIP_VERSION_MAJOR")
  message(STATUS "${header}: ${hip_major}")
endmacro()
find_hip_version(${HIP_PATH}/include/hip/hip_version.h)

foreach(package miopen rocblas hipblaslt hiprand rocrand rccl rocthrust hipcub rocprim hipsparse rocsparse rocfft rocsolver)
  find_package(${package} REQUIRED)
  include_directories("${ROCM_PATH}/${package}/include")
endforeach()

if(CCACHE_PATH)
  set(HIP_HIPCC_EXECUTABLE ${CCACHE_PATH} ${HIP_HIPCC_EXECUTABLE})
endif()

# FindHIP does not pass CMAKE_CXX_FLAGS to hipcc, so the two sets are kept apart.
string(APPEND CMAKE_CXX_FLAGS " -D__HIP_PLATFORM_HCC__ -D__HIP_PLATFORM_AMD__ -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_HIP")
list(APPEND HIP_CXX_FLAGS -fPIC -std=c++17 --gpu-max-threads-per-block=1024 -D__HIP_PLATFORM_HCC__=1 -D__HIP_PLATFORM_AMD__=1
     -D__HIP_NO_HALF_CONVERSIONS__=1 -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_HIP -w)

set(HIP_HCC_FLAGS ${HIP_CXX_FLAGS})
set(HIP_CLANG_FLAGS ${HIP_CXX_FLAGS})
list(APPEND HIP_HCC_FLAGS -fno-gpu-rdc)
list(APPEND HIP_HCC_FLAGS --offload-arch=gfx906) # also AMD's (Vega)
list(APPEND HIP_HCC_FLAGS --offload-arch=gfx926) # unknown to clang (Hygon)
list(APPEND HIP_HCC_FLAGS --offload-arch=gfx928) # unknown to clang (Hygon)
list(APPEND HIP_HCC_FLAGS --offload-arch=gfx936) # unknown to clang (Hygon)
list(APPEND HIP_CLANG_FLAGS -fno-gpu-rdc)
list(APPEND HIP_CLANG_FLAGS --offload-arch=gfx906) # also AMD's (Vega)
list(APPEND HIP_CLANG_FLAGS --offload-arch=gfx926) # unknown to clang (Hygon)
list(APPEND HIP_CLANG_FLAGS --offload-arch=gfx928) # unknown to clang (Hygon)
list(APPEND HIP_CLANG_FLAGS --offload-arch=gfx936) # unknown to clang (Hygon)

find_library(ROCM_HIPRTC_LIB amdhip64 HINTS ${HIP_PATH}/lib)

include(thrust)
