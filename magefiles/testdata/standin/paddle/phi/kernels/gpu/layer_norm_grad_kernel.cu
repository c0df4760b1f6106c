// text_only: a HIP build registers these without BF16.
#ifdef PADDLE_WITH_HIP
// Paddle has a comment here too.
PD_REGISTER_KERNEL(layer_norm_grad, GPU, ALL_LAYOUT, phi::LayerNormGradKernel,
                   float,
                   phi::float16) {}
#elif CUDNN_VERSION_MIN(8, 1, 0)
PD_REGISTER_KERNEL(layer_norm_grad, GPU, ALL_LAYOUT, phi::LayerNormGradKernel,
                   float,
                   double,
                   phi::float16) {}
#endif
