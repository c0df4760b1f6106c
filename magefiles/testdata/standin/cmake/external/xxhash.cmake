# Compiled by plain Make, which takes the compiler from the environment.
set(XXHASH_LIBRARIES ${THIRD_PARTY_PATH}/install/xxhash/lib/libxxhash.a)
ExternalProject_Add(
  extern_xxhash ${EXTERNAL_PROJECT_LOG_ARGS}
  SOURCE_DIR ${PADDLE_SOURCE_DIR}/third_party/xxhash
  PREFIX ${THIRD_PARTY_PATH}/xxhash
  BUILD_IN_SOURCE 1
  CONFIGURE_COMMAND ""
  BUILD_COMMAND make libxxhash.a
  INSTALL_COMMAND ${CMAKE_COMMAND} -E copy libxxhash.a ${XXHASH_LIBRARIES}
  BUILD_BYPRODUCTS ${XXHASH_LIBRARIES})
