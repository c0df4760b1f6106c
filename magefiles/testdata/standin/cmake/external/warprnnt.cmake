# Fault C3, as in warpctc.cmake.
set(SOURCE_DIR ${PADDLE_SOURCE_DIR}/third_party/warprnnt)
set(WARPRNNT_LIBRARIES ${THIRD_PARTY_PATH}/install/warprnnt/lib/libwarprnnt.so)

if(WITH_ROCM)
  set(WARPRNNT_PATCH_ROCM_COMMAND
      patch -p1 <
      ${PADDLE_SOURCE_DIR}/patches/warprnnt/CMakeLists.txt.rocm.patch)
endif()

ExternalProject_Add(
  extern_warprnnt ${EXTERNAL_PROJECT_LOG_ARGS}
  SOURCE_DIR ${SOURCE_DIR}
  PREFIX ${THIRD_PARTY_PATH}/warprnnt
  PATCH_COMMAND git checkout -- . && git checkout v1
  COMMAND ${WARPRNNT_PATCH_ROCM_COMMAND}
  CMAKE_ARGS ${EXTERNAL_COMPILER_ARGS} -DCMAKE_INSTALL_PREFIX=${THIRD_PARTY_PATH}/install/warprnnt
  BUILD_BYPRODUCTS ${WARPRNNT_LIBRARIES})
