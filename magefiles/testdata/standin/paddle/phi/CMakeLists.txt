# Configure writes into the source tree.
configure_file(config.h.in ${CMAKE_CURRENT_SOURCE_DIR}/config.h)
file(WRITE extension.h "// Written by configure.\n#pragma once\n\n#include \"paddle/phi/config.h\"\n")

add_subdirectory(kernels)

# A header that exists only once the build has run its generator.
set(api_generator ${CMAKE_CURRENT_SOURCE_DIR}/api/generator/api_gen.py)
set(api_header ${CMAKE_CURRENT_BINARY_DIR}/api/include/generated_api.h)
add_custom_command(OUTPUT ${api_header} COMMAND ${PYTHON_EXECUTABLE} ${api_generator} ${api_header} DEPENDS ${api_generator})

# Host and HIP files in one target. Ninja builds its HIP objects before any of its host files, and all of it before
# any object of phi_gpu.
hip_add_library(
  phi_core SHARED ${api_header} api/lib/tensor_utils.cc backends/dynload/dynamic_loader.cc backends/dynload/rocm_driver.cc
  backends/dynload/rocsparse.cc core/memory/allocation/allocator_facade.cc ../common/enforce.cc ${kernels_srcs})
hip_add_library(phi_gpu SHARED ${kernels_gpu_srcs})
add_dependencies(phi_core ${phi_third_parties})
target_link_libraries(phi_core ${ROCM_HIPRTC_LIB} ${XXHASH_LIBRARIES})
target_link_libraries(phi_gpu phi_core)

file(CONFIGURE OUTPUT phi_dummy.cpp CONTENT "")
add_library(phi SHARED ${CMAKE_CURRENT_BINARY_DIR}/phi_dummy.cpp)
target_link_libraries(phi phi_core phi_gpu)
