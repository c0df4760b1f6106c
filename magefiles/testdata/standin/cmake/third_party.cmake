include(ExternalProject)
set(THIRD_PARTY_PATH ${CMAKE_BINARY_DIR}/third_party)
# A third party that fails to configure explains itself only in its stamp folder.
set(EXTERNAL_PROJECT_LOG_ARGS LOG_UPDATE 1 LOG_CONFIGURE 1)
set(EXTERNAL_COMPILER_ARGS -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} -DCMAKE_BUILD_TYPE=Release)

# One at a time, and only the last result counts.
if(NOT WITH_SETUP_INSTALL)
  execute_process(COMMAND git submodule sync --recursive WORKING_DIRECTORY ${PADDLE_SOURCE_DIR} OUTPUT_QUIET)
  file(GLOB submodules RELATIVE ${PADDLE_SOURCE_DIR} ${PADDLE_SOURCE_DIR}/third_party/*)
  list(FILTER submodules EXCLUDE REGEX "openvino|flashattn_hip")
  foreach(submodule IN LISTS submodules)
    execute_process(COMMAND git submodule update --init --recursive ${submodule}
                    WORKING_DIRECTORY ${PADDLE_SOURCE_DIR} RESULT_VARIABLE fetch_status)
  endforeach()
  if(NOT fetch_status EQUAL 0)
    message(FATAL_ERROR "Could not update the submodules")
  endif()
endif()

foreach(name eigen glog xxhash yaml onednn cblas warpctc warprnnt python gloo)
  include(external/${name})
endforeach()
set(phi_third_parties extern_eigen3 extern_glog extern_xxhash extern_yaml extern_onednn extern_cblas extern_warpctc
                      extern_warprnnt)
if(WITH_DISTRIBUTE)
  include(external/rocksdb)
  list(APPEND phi_third_parties extern_gloo extern_rocksdb)
endif()

if(WITH_ROCM)
  include(external/flashattn)
  list(APPEND phi_third_parties extern_flashattn)
  set(WITH_FLASHATTN ON)
endif()

# gloo is here whether or not anything uses it.
add_custom_target(third_party ALL DEPENDS ${phi_third_parties} extern_gloo)
