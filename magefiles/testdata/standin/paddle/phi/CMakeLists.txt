# Configure writes into the source tree.
configure_file(config.h.in ${CMAKE_CURRENT_SOURCE_DIR}/config.h)
file(WRITE extension.h "// Written by configure.\n#pragma once\n\n#include \"paddle/phi/config.h\"\n")

add_subdirectory(kernels)

# Apart from the kernels, so that eager_generator can link these alone. A registered kernel needs the rest of Paddle.
add_library(phi_base OBJECT api/lib/tensor_utils.cc backends/dynload/dynamic_loader.cc backends/dynload/rocm_driver.cc
            backends/dynload/rocsparse.cc core/memory/allocation/allocator_facade.cc)
hip_add_library(phi_core SHARED ${kernels_srcs})
hip_add_library(phi_gpu SHARED ${kernels_gpu_srcs})
foreach(target phi_base phi_core phi_gpu)
  add_dependencies(${target} ${third_party_deps})
endforeach()
target_link_libraries(phi_core phi_base ${ROCM_HIPRTC_LIB})
target_link_libraries(phi_gpu phi_core)

file(CONFIGURE OUTPUT phi_dummy.cpp CONTENT "")
add_library(phi SHARED ${CMAKE_CURRENT_BINARY_DIR}/phi_dummy.cpp)
target_link_libraries(phi phi_core phi_gpu)
