# The header has moved to rccl/rccl.h, so WITH_RCCL=ON fails here as it does in Paddle.
find_path(RCCL_INCLUDE_DIR rccl.h PATHS ${ROCM_PATH}/rccl/include NO_DEFAULT_PATH)
file(READ ${RCCL_INCLUDE_DIR}/rccl.h rccl_header)
