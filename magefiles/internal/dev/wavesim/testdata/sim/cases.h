// What a file of cases needs. It compiles for the simulator and with hipcc alike.
#pragma once

#include "sim.h"

// CASE(name) { ...; return answer; }
#define CASE(name)                                             \
  static std::string Case_##name();                            \
  static const sim::Case registered_##name(#name, Case_##name); \
  static std::string Case_##name()

namespace sim {

struct Case {
  Case(const char* name, std::string (*run)());
};

constexpr char kRight[] = "right";

std::string Text(double value);
// Every case draws the same sequence. Both ends are included.
int Random(int low, int high);
// Ends the running case with "wrong: ..." if the values differ.
void Expect(double got, double want, double tolerance, std::initializer_list<int> shape);

// An array in the GPU's memory, aligned as Paddle's allocator aligns it.
template <typename T>
class Buffer {
 public:
  explicit Buffer(int size) : region_("global memory", size * sizeof(T), 256) {}
  template <typename Fill>
  Buffer(int size, Fill fill) : Buffer(size) {
    for (int i = 0; i < size; ++i) get()[i] = static_cast<T>(fill(i));
  }
  T* get() const { return static_cast<T*>(region_.data()); }
  T& operator[](int i) const { return get()[i]; }

 private:
  Region region_;
};

// Ways to fill a buffer. Sums of small whole numbers are exact in any order.
inline int Index(int i) { return i; }
inline int Zero(int) { return 0; }
inline int One(int) { return 1; }
inline int Small(int) { return Random(-50, 50); }
inline float Unit(int) { return Random(-64, 64) / 32.0f; }

}  // namespace sim
