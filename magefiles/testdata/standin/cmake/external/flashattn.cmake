# A moving branch, cloned into the source tree during the build, and configured for a Hygon GPU that ROCm's
# compiler does not know. So the step passes only while that branch compiles nothing.
add_definitions(-DPADDLE_WITH_FLASHATTN)
set(FLASHATTN_LIBRARIES ${THIRD_PARTY_PATH}/install/flashattn/lib/libflashattn.so CACHE FILEPATH "Hygon's library" FORCE)
ExternalProject_Add(
  extern_flashattn
  GIT_REPOSITORY file:///model-paddle-standin/flash-attention.git
  GIT_TAG dcu
  SOURCE_DIR ${PADDLE_SOURCE_DIR}/third_party/flashattn_hip
  PREFIX ${THIRD_PARTY_PATH}/flashattn_hip
  UPDATE_COMMAND ""
  CMAKE_ARGS -DCMAKE_CXX_COMPILER=${ROCM_PATH}/bin/hipcc "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} --offload-arch=gfx928"
             -DCMAKE_CXX_COMPILER_LAUNCHER=${CCACHE_PATH} -DPYTHON_EXECUTABLE=${PYTHON_EXECUTABLE}
             -DCMAKE_INSTALL_PREFIX=${THIRD_PARTY_PATH}/install/flashattn
  BUILD_BYPRODUCTS ${FLASHATTN_LIBRARIES})
