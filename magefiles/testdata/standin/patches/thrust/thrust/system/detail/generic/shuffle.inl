#include <thrust/detail/config.h>
#include <thrust/iterator/iterator_traits.h>

#include <cstdint>

namespace thrust {
template <typename Iterator>
using iterator_value_t = typename iterator_value<Iterator>::type;

namespace system {
namespace detail {
namespace generic {

template <typename Iterator>
struct exchange_op {
  Iterator values;
  __thrust_exec_check_disable__
  __host__ __device__ void operator()(std::uint64_t a, std::uint64_t b) {
    typename thrust::iterator_value_t<Iterator> held = values[a];
    values[a] = values[b];
    values[b] = held;
  }
};

template <typename Policy, typename Iterator, typename Random>
__host__ __device__ void shuffle(
    thrust::execution_policy<Policy>&, Iterator first, Iterator last, Random&& random) {
  for (std::uint64_t left = last - first; left > 1; --left) exchange_op<Iterator>{first}(left - 1, random() % left);
}

}  // namespace generic
}  // namespace detail
}  // namespace system
}  // namespace thrust
