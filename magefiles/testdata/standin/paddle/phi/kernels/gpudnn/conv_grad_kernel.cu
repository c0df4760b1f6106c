// text_only: a HIP build registers these without BF16.
#ifdef PADDLE_WITH_HIP
PD_REGISTER_KERNEL(conv2d_grad, GPUDNN, ALL_LAYOUT, phi::ConvCudnnGradKernel,
                   float,
                   phi::float16) {}
PD_REGISTER_KERNEL(conv3d_grad, GPUDNN, ALL_LAYOUT, phi::Conv3DCudnnGradKernel,
                   float,
                   phi::float16) {}
PD_REGISTER_KERNEL(conv2d_double_grad, GPUDNN, ALL_LAYOUT, phi::ConvCudnnGradGradKernel,
                   float,
                   phi::float16) {}
PD_REGISTER_KERNEL(conv3d_double_grad, GPUDNN, ALL_LAYOUT, phi::Conv3DCudnnDoubleGradKernel,
                   float,
                   phi::float16) {}
PD_REGISTER_KERNEL(depthwise_conv2d_double_grad, GPU, ALL_LAYOUT, phi::DepthwiseConvDoubleGradGPUDNNKernel,
                   float,
                   phi::float16) {}
#else
PD_REGISTER_KERNEL(conv2d_grad, GPUDNN, ALL_LAYOUT, phi::ConvCudnnGradKernel,
                   float,
                   double,
                   phi::float16) {}
#endif
