// The deterministic gradient of an embedding.
#include "paddle.h"

#include "paddle/phi/kernels/funcs/embedding_grad.h"

CASE(embedding_zero_columns) {
  const int count = 4, width = 64;
  const sim::Buffer<int64_t> ids(count, sim::Zero);
  const sim::Buffer<float> dout(count * width, sim::One), table(width, sim::Zero);
  phi::funcs::LaunchEmbeddingGradDeterministicKernel(sim::Context(), ids.get(), dout.get(), table.get(), 1, width, count);
  return sim::Text(std::count(table.get(), table.get() + width, 0.0f));
}

CASE(embedding_sweep) {
  for (int i = 0; i < 16; ++i) {
    const int words = sim::Random(1, 40), width = sim::Random(1, 150), count = sim::Random(1, 1 << sim::Random(3, 11));
    // A start of 0 or more gives this GPU only a part of the table.
    const int start = sim::Random(-1, 1), first = std::max(start, 0);
    const sim::Buffer<int64_t> ids(count, [&](int) { return sim::Random(0, words + start); });
    const sim::Buffer<float> dout(count * width, sim::Small), table(words * width, sim::Zero);
    phi::funcs::LaunchEmbeddingGradDeterministicKernel(sim::Context(), ids.get(), dout.get(), table.get(), words, width,
                                                       count, start);
    std::vector<float> want(words * width);
    for (int j = 0; j < count * width; ++j) {
      const int word = ids[j / width] - first;
      if (word >= 0 && word < words) want[word * width + j % width] += dout[j];
    }
    for (int j = 0; j < words * width; ++j) sim::Expect(table[j], want[j], 0, {words, width, count});
  }
  return sim::kRight;
}
