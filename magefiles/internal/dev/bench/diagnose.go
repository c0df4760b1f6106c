package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"model-paddle/magefiles/internal/diagnose"
	"model-paddle/magefiles/internal/sys/run"
)

// Each log repeats one step, with # as its number, and ends in a full disk, which the diagnosis must reach.
const (
	stepLine = "[#/99999999] Building CXX object paddle/phi/CMakeFiles/phi_core.dir/kernels/cpu/op#_kernel.cc.o\n"

	copyLine = "copying paddle/include/paddle/phi/kernels/op#_kernel.h -> build/bdist.linux-x86_64/wheel/paddle/include\n"

	stepWithWarnings = stepLine +
		"In file included from ../Paddle/paddle/phi/kernels/cpu/op#_kernel.cc:15:\n" +
		"\x1b[1m../Paddle/paddle/common/errors.h:#:9: \x1b[0;1;35mwarning: " +
		"\x1b[0m\x1b[1mignoring return value of type 'hipError_t' [-Wunused-result]\x1b[0m\n" +
		"  # |         hipGetLastError();  // error: out of memory\n" +
		"      |         ^~~~~~~~~~~~~~~~~\n" +
		"../Paddle/paddle/phi/core/enforce.h:#:3: note: expanded from macro 'PADDLE_ENFORCE_GPU_SUCCESS'\n" +
		"1 warning generated.\n"

	stepWithErrors = stepLine +
		"FAILED: [code=1] paddle/phi/CMakeFiles/phi_core.dir/kernels/cpu/op#_kernel.cc.o\n" +
		"clang++ -DPADDLE_WITH_HIP -Werror=return-type -O3 -c ../Paddle/paddle/phi/kernels/cpu/op#_kernel.cc\n" +
		"../Paddle/paddle/phi/kernels/cpu/op#_kernel.cc:#:5: error: use of undeclared identifier 'value#'\n" +
		"../Paddle/paddle/phi/kernels/cpu/op#_kernel.cc:#:9: error: no member named 'field#' in 'phi::DenseTensor'\n" +
		"../Paddle/paddle/phi/kernels/funcs/pooling.h:#:10: fatal error: 'hiprand_kernel.h' file not found\n" +
		"3 errors generated.\n"

	lastStep = "[99999998/99999999] Linking CXX shared library libphi_core.so\nFAILED: [code=1] libphi_core.so\n" +
		"ld: final link failed: No space left on device\nninja: build stopped: subcommand failed.\n"
)

// diagnose reads three logs of a gigabyte. Its peer only counts the lines that hold two words.
func (b *bench) diagnose(ctx context.Context) (rows []Row, err error) {
	b.UI.Step("Writing and diagnosing 1 GB logs")
	path := b.scratch("diagnose.log")
	defer os.Remove(path)
	for _, log := range []struct {
		name, step string
		seconds    float64
	}{
		{"other output", copyLine, 10},
		{"warnings", stepWithWarnings, 10},
		{"errors", stepWithErrors, 60},
	} {
		if err := writeLog(path, log.step); err != nil {
			return rows, err
		}
		var report diagnose.Report
		measured, err := b.throughput(ctx, throughputJob{
			name: "diagnosis of 1 GB of " + log.name, target: "diagnose", input: path, document: &report,
			seconds: log.seconds, megabytes: 100,
			peerName: "grep -ciE 'error|failed'",
			peer:     run.Command("sh", "-c", `LC_ALL=C grep -ciE 'error|failed' "$1" | cat`, "sh", path),
		})
		rows = append(rows, measured...)
		if err != nil {
			return rows, err
		}
		if !slices.ContainsFunc(report.Findings, func(f diagnose.Finding) bool { return f.Kind == "disk-full" }) {
			return rows, fmt.Errorf("the diagnosis missed the failure at the end of the log of %s", log.name)
		}
	}
	return rows, nil
}

func writeLog(path, step string) error {
	const size = 1 << 30
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	parts := strings.Split(step, "#")
	for number, written := 2, 0; written < size && err == nil; number++ {
		var n int
		n, err = out.WriteString(strings.Join(parts, strconv.Itoa(number)))
		written += n
	}
	_, _ = out.WriteString(lastStep) // Flush repeats any error
	return errors.Join(out.Flush(), file.Close())
}
