# Fault C3. The patch step first resets the submodule, so an edit made before the build is lost.
set(SOURCE_DIR ${PADDLE_SOURCE_DIR}/third_party/warpctc)
set(WARPCTC_LIBRARIES ${THIRD_PARTY_PATH}/install/warpctc/lib/libwarpctc.so)

if(WITH_ROCM)
  set(WARPCTC_PATCH_ROCM_COMMAND
      patch -p1 <
      ${PADDLE_SOURCE_DIR}/patches/warpctc/CMakeLists.txt.rocm.patch && patch
      -p1 < ${PADDLE_SOURCE_DIR}/patches/warpctc/hip.cmake.patch)
endif()

ExternalProject_Add(
  extern_warpctc ${EXTERNAL_PROJECT_LOG_ARGS}
  SOURCE_DIR ${SOURCE_DIR}
  PREFIX ${THIRD_PARTY_PATH}/warpctc
  PATCH_COMMAND git checkout -- . && git checkout v1
  COMMAND ${WARPCTC_PATCH_ROCM_COMMAND}
  CMAKE_ARGS ${EXTERNAL_COMPILER_ARGS} -DCMAKE_INSTALL_PREFIX=${THIRD_PARTY_PATH}/install/warpctc
  BUILD_BYPRODUCTS ${WARPCTC_LIBRARIES})
