// Not built into the stand-in. Two of the default GPU passes make an operator that has no HIP kernel.
#include <string>
#include <vector>

const std::vector<std::string> kPirGpuPasses{
    "conv2d_bn_fuse_pass",
    "conv2d_add_act_fuse_pass",
    "conv2d_add_fuse_pass",
    "matmul_scale_fuse_pass",
};

const std::vector<std::string> kPirCpuPasses{
    "conv2d_bn_fuse_pass",
};
