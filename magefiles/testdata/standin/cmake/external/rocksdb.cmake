# A submodule that the default options never use.
ExternalProject_Add(
  extern_rocksdb ${EXTERNAL_PROJECT_LOG_ARGS}
  SOURCE_DIR ${PADDLE_SOURCE_DIR}/third_party/rocksdb
  PREFIX ${THIRD_PARTY_PATH}/rocksdb
  INSTALL_COMMAND "")
