#pragma once

#include "paddle.h"

// Compares reduce(x, 1) with a loop, for x of [outer, size, inner]: rows, columns and middle axes.
template <typename Reduce, typename Combine>
void SweepReduce(Reduce reduce, Combine combine) {
  // OCR's widths, the edges of a wave, and sizes that are split across blocks.
  std::vector<std::array<int, 3>> shapes = {{8, 63, 1},    {8, 64, 1},    {8, 65, 1},  {8, 120, 1},
                                            {8, 256, 1},   {16, 1024, 1}, {192, 960, 1}, {3, 18385, 1},
                                            {300, 2, 1},   {2, 200000, 1}, {1, 9000, 8}};
  for (int i = 0; i < 40; ++i) {
    shapes.push_back({sim::Random(2, 1 << sim::Random(1, 7)), sim::Random(2, 1 << sim::Random(2, 11)), 1});
    shapes.push_back({sim::Random(1, 3), sim::Random(2, 1 << sim::Random(2, 9)), sim::Random(2, 80)});
  }
  for (const auto [outer, size, inner] : shapes) {
    const auto x = sim::Tensor<float>({outer, size, inner}, sim::Small);
    const phi::DenseTensor y = reduce(x, 1);
    for (int i = 0; i < outer * inner; ++i) {
      const float* first = x.data<float>() + i / inner * size * inner + i % inner;
      float want = first[0];
      for (int j = 1; j < size; ++j) want = combine(want, first[j * inner]);
      sim::Expect(y.data<float>()[i], want, 0, {outer, size, inner});
    }
  }
}
