# A moving branch, cloned into the source tree during the build.
add_definitions(-DPADDLE_WITH_FLASHATTN)
set(FLASHATTN_LIBRARIES ${THIRD_PARTY_PATH}/install/flashattn/lib/libflashattn.so CACHE FILEPATH "Hygon's library" FORCE)
ExternalProject_Add(
  extern_flashattn ${EXTERNAL_PROJECT_LOG_ARGS}
  GIT_REPOSITORY file:///model-paddle-standin/flash-attention.git
  GIT_TAG dcu
  SOURCE_DIR ${PADDLE_SOURCE_DIR}/third_party/flashattn_hip
  PREFIX ${THIRD_PARTY_PATH}/flashattn_hip
  UPDATE_COMMAND "" CONFIGURE_COMMAND "" BUILD_COMMAND ""
  INSTALL_COMMAND ${PYTHON_EXECUTABLE} <SOURCE_DIR>/prebuilt.py ${FLASHATTN_LIBRARIES}
  BUILD_BYPRODUCTS ${FLASHATTN_LIBRARIES})
