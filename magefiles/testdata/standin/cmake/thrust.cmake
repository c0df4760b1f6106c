# Fault C11: only nvcc is asked whether Thrust has shuffle, so on ROCm the old copies always come first.
function(add_thrust_patches_if_necessary)
  file(WRITE ${PROJECT_BINARY_DIR}/detect_thrust.cu "#include <thrust/shuffle.h>\nint main() {}\n")
  execute_process(COMMAND "${CUDA_NVCC_EXECUTABLE}" --run ${PROJECT_BINARY_DIR}/detect_thrust.cu RESULT_VARIABLE nvcc_res ERROR_QUIET)
  if(NOT nvcc_res EQUAL 0)
    include_directories(${PADDLE_SOURCE_DIR}/patches/thrust)
  endif()
endfunction()

add_thrust_patches_if_necessary()
