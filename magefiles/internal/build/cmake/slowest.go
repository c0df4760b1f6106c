package cmake

import (
	"bufio"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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
		// start and end in milliseconds, modification time in nanoseconds, output, command's hash
		fields := strings.Split(lines.Text(), "\t")
		if len(fields) != 5 || filepath.IsAbs(fields[3]) || !slices.Contains([]string{".o", ".so"}, filepath.Ext(fields[3])) {
			continue
		}
		var numbers [3]int64
		for i := range numbers {
			numbers[i], _ = strconv.ParseInt(fields[i], 10, 64)
		}
		if numbers[2] >= since.UnixNano() {
			timings = append(timings, Timing{shortName(fields[3]), time.Duration(numbers[1]-numbers[0]) * time.Millisecond})
		}
	}
	slices.SortStableFunc(timings, func(a, b Timing) int { return cmp.Compare(b.Took, a.Took) })
	return timings[:min(count, len(timings))]
}
