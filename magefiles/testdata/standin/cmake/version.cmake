# Read from the environment at every run of CMake. A -D value is overwritten.
set(PADDLE_VERSION $ENV{PADDLE_VERSION})
execute_process(COMMAND git log -1 --format=%H\;%cd --date=format:%Y%m%d WORKING_DIRECTORY ${PADDLE_SOURCE_DIR}
                OUTPUT_VARIABLE head OUTPUT_STRIP_TRAILING_WHITESPACE)
list(POP_FRONT head PADDLE_COMMIT commit_date)
if(NOT PADDLE_VERSION)
  file(STRINGS ${PADDLE_SOURCE_DIR}/version.txt release)
  set(PADDLE_VERSION ${release}.dev${commit_date})
endif()
if(NOT PADDLE_VERSION MATCHES "^[0-9]+\\.[0-9]+\\.[0-9]+")
  message(FATAL_ERROR "PADDLE_VERSION needs three numbers, and is ${PADDLE_VERSION}")
endif()
message(STATUS "Paddle version is ${PADDLE_VERSION}")
