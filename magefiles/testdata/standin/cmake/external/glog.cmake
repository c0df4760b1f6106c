# Built by make, which therefore sees whatever MAKEFLAGS the build inherits.
ExternalProject_Add(
  extern_glog ${EXTERNAL_PROJECT_LOG_ARGS}
  SOURCE_DIR ${PADDLE_SOURCE_DIR}/third_party/glog
  PREFIX ${THIRD_PARTY_PATH}/glog
  BUILD_IN_SOURCE 1
  CONFIGURE_COMMAND "" BUILD_COMMAND ""
  INSTALL_COMMAND make install PREFIX=${THIRD_PARTY_PATH}/install/glog)
include_directories(${THIRD_PARTY_PATH}/install/glog/include)
