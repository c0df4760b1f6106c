# Every new build tree resets the submodule, checks out a tag and leaves it changed.
set(SOURCE_DIR ${PADDLE_SOURCE_DIR}/third_party/eigen3)
ExternalProject_Add(
  extern_eigen3 ${EXTERNAL_PROJECT_LOG_ARGS}
  SOURCE_DIR ${SOURCE_DIR}
  PREFIX ${THIRD_PARTY_PATH}/eigen3
  PATCH_COMMAND git checkout -- . && git checkout v1 && echo patched >> signature_of_eigen3_matrix_library
  CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")
include_directories(${SOURCE_DIR})
