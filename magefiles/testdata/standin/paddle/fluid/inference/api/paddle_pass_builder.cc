// Not built into the stand-in. Three of the default GPU passes make an operator that has no HIP kernel.
#include <string>
#include <vector>

// TensorRT's list names one of them too, and is no part of a ROCm build.
const std::vector<std::string> kTRTSubgraphPasses({
    "transpose_flatten_concat_fuse_pass",  //
    "auto_mixed_precision_pass",
});

struct PassStrategy {
  explicit PassStrategy(const std::vector<std::string> &passes) : passes_(passes) {}
  std::vector<std::string> passes_;
};

// The passes for a model in the old format.
struct GpuPassStrategy : PassStrategy {
  GpuPassStrategy();
};

GpuPassStrategy::GpuPassStrategy() : PassStrategy({}) {
  passes_.assign({
    "conv_bn_fuse_pass",  //
#if CUDNN_VERSION >= 7100
        "conv_elementwise_add_fuse_pass",      //
#endif                                         //
        "transpose_flatten_concat_fuse_pass",  //
        "transfer_layout_pass",                //
  });
}

const std::vector<std::string> kPirGpuPasses{
    "conv2d_bn_fuse_pass",
    "conv2d_add_act_fuse_pass",
    "conv2d_add_fuse_pass",
    "matmul_scale_fuse_pass",
    "transpose_flatten_concat_fuse_pass",
    "remove_redundant_transpose_pass",
};

const std::vector<std::string> kPirCpuPasses{
    "conv2d_bn_fuse_pass",
};
