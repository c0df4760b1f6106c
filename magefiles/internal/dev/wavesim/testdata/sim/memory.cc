// Bounds checks and poison.
#include <signal.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <vector>

#include "sim.h"

namespace sim {

unsigned char poison = 0x7b;

namespace {

// Wide enough for a kernel that is a whole row or wave out.
constexpr size_t kPage = 4096, kGuard = 64 * kPage;

std::set<Region*> regions;
std::vector<Region*> shared_regions;

size_t RoundUp(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace

Region::Region(const char* name, size_t size, size_t alignment) : name(name) {
  const size_t mapped = RoundUp(size, kPage);
  void* all = mmap(nullptr, mapped + 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (all == MAP_FAILED) Fault("out of memory");
  begin_ = static_cast<unsigned char*>(all) + kGuard;
  end_ = begin_ + mapped;
  data_ = end_ - RoundUp(size, alignment);
  data_end_ = data_ + size;
  mprotect(begin_, mapped, PROT_READ | PROT_WRITE);
  memset(begin_, poison, mapped);
  regions.insert(this);
}

Region::~Region() {
  regions.erase(this);
  munmap(begin_ - kGuard, end_ - begin_ + 2 * kGuard);
}

void Region::Poison() { memset(data_, poison, data_end_ - data_); }

void Region::CheckGaps() const {
  auto written = [](unsigned char byte) { return byte != poison; };
  if (std::any_of(begin_, data_, written) || std::any_of(data_end_, end_, written)) {
    Fault(std::string("out of bounds of ") + name);
  }
}

bool Region::Guards(const void* address) const { return address >= begin_ - kGuard && address < end_ + kGuard; }

void* NewShared(const char* name, size_t size, size_t alignment) {
  shared_regions.push_back(new Region(name, size, alignment));
  return shared_regions.back()->data();
}

void PoisonShared() {
  for (Region* region : shared_regions) region->Poison();
}

void CheckRegions() {
  for (const Region* region : regions) region->CheckGaps();
}

void CatchOverruns() {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    for (const Region* region : regions) {
      if (region->Guards(info->si_addr)) Fault(std::string("out of bounds of ") + region->name);
    }
    Fault("wild pointer");
  };
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace sim
