# Downloaded during the build, as Paddle's MKL is. STANDIN_DOWNLOADS is a folder or a URL.
set(CBLAS_INC_DIR ${THIRD_PARTY_PATH}/install/cblas/include)
ExternalProject_Add(
  extern_cblas ${EXTERNAL_PROJECT_LOG_ARGS}
  URL $ENV{STANDIN_DOWNLOADS}/cblas.h
  DOWNLOAD_NO_EXTRACT 1
  PREFIX ${THIRD_PARTY_PATH}/cblas
  CONFIGURE_COMMAND "" BUILD_COMMAND ""
  INSTALL_COMMAND ${CMAKE_COMMAND} -E copy <DOWNLOADED_FILE> ${CBLAS_INC_DIR}/cblas.h)
include_directories(${CBLAS_INC_DIR})
