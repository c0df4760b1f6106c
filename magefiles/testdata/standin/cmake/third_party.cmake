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

foreach(name eigen glog onednn cblas warpctc warprnnt python)
  include(external/${name})
endforeach()
set(third_party_deps extern_eigen3 extern_glog extern_onednn extern_cblas extern_warpctc extern_warprnnt)

if(WITH_ROCM)
  include(external/flashattn)
  list(APPEND third_party_deps extern_flashattn)
  set(WITH_FLASHATTN ON)
endif()

add_custom_target(third_party ALL DEPENDS ${third_party_deps})
