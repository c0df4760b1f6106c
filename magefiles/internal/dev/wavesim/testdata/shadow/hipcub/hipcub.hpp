// hipCUB is not simulated. ReduceKernel names it for the sum of a whole tensor, which no case asks for.
#pragma once

#include "sim.h"

namespace hipcub {

template <typename Value, typename Op, typename Iterator>
struct TransformInputIterator {
  TransformInputIterator(Iterator, Op) {}
};

struct DeviceReduce {
  template <typename... Args>
  static void Reduce(Args&&...) {
    sim::Fault("hipCUB is not simulated");
  }
};

}  // namespace hipcub
