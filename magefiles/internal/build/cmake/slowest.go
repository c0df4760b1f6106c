package cmake

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Timing is how long one output took to make.
type Timing struct {
	Name string
	Took time.Duration
}

// Slowest lists the count slowest objects and libraries made since a time, from Ninja's own log.
func (p *Project) Slowest(since time.Time, count int) []Timing {
	file, err := os.Open(filepath.Join(p.Tree.Build(), ".ninja_log"))
	if err != nil {
		return nil
	}
	defer file.Close()
	var timings []Timing
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var startMillis, endMillis, modifiedNanos int64
		var output string
		_, err := fmt.Sscan(lines.Text(), &startMillis, &endMillis, &modifiedNanos, &output)
		isBinary := strings.HasSuffix(output, ".o") || strings.HasSuffix(output, ".so")
		// CMake gives some outputs a second, absolute name.
		if err == nil && isBinary && !filepath.IsAbs(output) && modifiedNanos >= since.UnixNano() {
			timings = append(timings, Timing{shortName(output), time.Duration(endMillis-startMillis) * time.Millisecond})
		}
	}
	slices.SortStableFunc(timings, func(a, b Timing) int { return cmp.Compare(b.Took, a.Took) })
	return timings[:min(count, len(timings))]
}
