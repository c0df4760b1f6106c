# Moves the cmake/hip.cmake of warp-ctc or warp-transducer to ROCm's flat layout and to the GPU targets in
# the environment variable AMDGPU_TARGETS. It overrides the old values, so it works after any of Paddle's patches.
# Usage: cmake -DHIP_CMAKE=FILE -P warp_rocm.cmake
set(layout [[
set(HIP_PATH "${ROCM_PATH}")
list(INSERT CMAKE_MODULE_PATH 0 "${ROCM_PATH}/lib/cmake/hip")
list(INSERT CMAKE_PREFIX_PATH 0 "${ROCM_PATH}")
]])
set(targets [[

if(NOT "$ENV{AMDGPU_TARGETS}" STREQUAL "")
  set(REQUESTED_GPU_TARGETS "$ENV{AMDGPU_TARGETS}" CACHE INTERNAL "")
elseif(NOT REQUESTED_GPU_TARGETS)
  message(FATAL_ERROR "Export AMDGPU_TARGETS, such as gfx1151, and build again.")
endif()
foreach(flags HIP_HCC_FLAGS HIP_CLANG_FLAGS)
  list(FILTER ${flags} EXCLUDE REGEX "^--(amdgpu-target|offload-arch)=")
  foreach(gpu IN LISTS REQUESTED_GPU_TARGETS)
    list(APPEND ${flags} --offload-arch=${gpu})
  endforeach()
endforeach()
# FindHIP ignores CMake's compiler launcher. Without it, an object's bytes depend on the folder that it is built in.
if(CMAKE_CXX_COMPILER_LAUNCHER)
  list(INSERT HIP_HIPCC_EXECUTABLE 0 ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
]])

file(READ "${HIP_CMAKE}" text)
if(text MATCHES "REQUESTED_GPU_TARGETS")
  return()
endif()
if(NOT text MATCHES "\nfind_package\\(HIP ")
  message(FATAL_ERROR "${HIP_CMAKE} has no find_package(HIP ...) line. Adapt ${CMAKE_CURRENT_LIST_FILE} to it.")
endif()
string(REPLACE "\nfind_package(HIP " "\n${layout}find_package(HIP " text "${text}")
file(WRITE "${HIP_CMAKE}" "${text}${targets}")
