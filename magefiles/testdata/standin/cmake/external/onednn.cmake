set(ONEDNN_INC_DIR ${THIRD_PARTY_PATH}/install/onednn/include)
ExternalProject_Add(
  extern_onednn ${EXTERNAL_PROJECT_LOG_ARGS}
  SOURCE_DIR ${PADDLE_SOURCE_DIR}/third_party/onednn
  PREFIX ${THIRD_PARTY_PATH}/onednn
  CONFIGURE_COMMAND "" BUILD_COMMAND ""
  INSTALL_COMMAND ${CMAKE_COMMAND} -E copy_directory <SOURCE_DIR>/include ${ONEDNN_INC_DIR})
include_directories(${ONEDNN_INC_DIR})
