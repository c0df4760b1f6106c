package launcher

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// A slot is the right to run one compiler on this machine. Ninja's count of jobs is not enough to keep compilers within
// its memory: with distcc Ninja runs more, and a HIP file can run its two halves at once.
type slot struct{ lock *flock.Flock }

// idleAfter is longer than Ninja and the launcher take to get from one compile to the next.
const idleAfter = 750 * time.Millisecond

// slotPoll is shorter than that time, so a compile that is waiting goes before the next file.
const slotPoll = 50 * time.Millisecond

// slotCount follows the build, which halves its jobs after a kill.
func (cfg *launchConfig) slotCount() int {
	if jobs, err := strconv.Atoi(os.Getenv("CMAKE_BUILD_PARALLEL_LEVEL")); err == nil && jobs > 0 {
		return min(jobs, cfg.LocalJobs)
	}
	return cfg.LocalJobs
}

// lockOneOf takes a lock that has been free for some time, from a set as large as the slots. It may return nil.
func (cfg *launchConfig) lockOneOf(set string, freeFor time.Duration) *flock.Flock {
	for i := range cfg.slotCount() {
		lock := flock.New(cfg.scratch(fmt.Sprint(set, i)))
		if info, err := os.Stat(lock.Path()); err == nil && time.Since(info.ModTime()).Abs() < freeFor {
			continue
		}
		// Where locks do not work, a compile that must run is better off running at once than waiting for ever.
		if locked, err := lock.TryLock(); locked || err != nil && freeFor == 0 {
			return lock
		}
	}
	return nil
}

// take waits for a slot, unless it has one or ctx ends.
func (s *slot) take(ctx context.Context, cfg *launchConfig) {
	for s.lock == nil {
		if s.lock = cfg.lockOneOf("slot", 0); s.lock == nil && !sleep(ctx, slotPoll) {
			return
		}
	}
}

func (s *slot) release() {
	if s.lock != nil {
		_ = os.Chtimes(s.lock.Path(), time.Time{}, time.Now()) // if this fails, the slot only seems idle too soon
		s.lock.Close()
		s.lock = nil
	}
}

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
