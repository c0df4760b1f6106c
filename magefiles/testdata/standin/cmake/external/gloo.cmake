# Configured in every build, and needed only for distributed training.
ExternalProject_Add(
  extern_gloo ${EXTERNAL_PROJECT_LOG_ARGS}
  SOURCE_DIR ${PADDLE_SOURCE_DIR}/third_party/gloo
  PREFIX ${THIRD_PARTY_PATH}/gloo
  INSTALL_COMMAND "")
