// text_only: as in Paddle, the file has a wave width of its own that its kernel does not use.
#ifdef PADDLE_WITH_HIP
constexpr int kWarpSize = 64;
#else
constexpr int kWarpSize = 32;
#endif
