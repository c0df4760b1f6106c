package launcher

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

// workerCheck needs no header, and calls into ROCm's device library, which a worker links in from its own disk.
const workerCheck = `extern "C" __attribute__((device)) float __ocml_erf_f32(float);
extern "C" __attribute__((device, used)) float check(float x) { return __ocml_erf_f32(x); }
__attribute__((device)) float (*kept)(float) = check;
`

// findFarm keeps the workers of DISTCC_HOSTS that turn a small HIP file into the very bytes that this machine does.
// It returns nil when there is none.
func (p *plan) findFarm(ctx context.Context, o Options) (*farm, []string) {
	without := func(why error) (*farm, []string) {
		return nil, []string{fmt.Sprintf("building on this machine alone, although DISTCC_HOSTS is set: %v", why)}
	}
	path, err := o.Env.LookPath("distcc")
	if err != nil {
		return without(errors.New("distcc is not installed. Install the distcc package"))
	}
	ask := func(option, hosts string) (string, error) {
		return run.Cmd{Name: path, Args: []string{option}, Env: o.Env.With("DISTCC_HOSTS", hosts), Timeout: time.Minute}.Output(ctx)
	}
	listed, err := ask("--show-hosts", o.Settings.DistccHosts)
	if err != nil || listed == "" {
		return without(fmt.Errorf("distcc cannot read it as a list of HOST[:PORT][/JOBS]. Correct it in %s", o.Settings.Where("DISTCC_HOSTS")))
	}
	f := &farm{Path: path}
	argv, want, err := p.compileCheck(ctx, o)
	if err != nil {
		return without(fmt.Errorf("the file that checks workers does not compile here (%w). Run `go tool mage detect`", err))
	}
	f.Signature = string(regexp.MustCompile(`[ -~]*clang version[ -~]*`).Find(want))

	hosts := strings.Fields(listed)
	faults := make([]error, len(hosts))
	var checks sync.WaitGroup
	for i, host := range hosts {
		if !isLocal(host) {
			checks.Go(func() { faults[i] = f.check(ctx, host, argv, p.scratch(fmt.Sprintf("check%d.o", i)), want, o.Env) })
		}
	}
	checks.Wait()

	var notes []string
	for i, host := range hosts {
		switch {
		case isLocal(host):
			f.Local = true
		case faults[i] != nil:
			notes = append(notes, fmt.Sprintf("leaving out the distcc worker %s: %v. See docs/performance.md", host, faults[i]))
		default:
			count, _ := ask("-j", host)
			slots, _ := strconv.Atoi(count)
			f.Hosts, f.Slots = append(f.Hosts, host), f.Slots+max(slots, 1)
		}
	}
	if len(f.Hosts) == 0 {
		return nil, append(notes, "building on this machine alone: DISTCC_HOSTS names no usable worker")
	}
	return f, append(notes, fmt.Sprintf("distcc adds %d jobs on %s", f.Slots, strings.Join(f.Hosts, " ")))
}

func isLocal(host string) bool { return host == "localhost" || strings.HasPrefix(host, "localhost/") }

// compileCheck returns the command that workers get, and the object that it gives here.
func (p *plan) compileCheck(ctx context.Context, o Options) (argv []string, object []byte, err error) {
	j := job{Dir: p.scratch(""), Compiler: o.ROCm.Hipcc, Source: "check.cu", HIP: true, Unit: "check", Scratch: p.scratch("check")}
	j.Flags = []string{"-nogpuinc", "-fPIC"}
	for _, target := range o.Settings.Targets {
		j.Flags = append(j.Flags, "--offload-arch="+target)
	}
	if err := store.Write(p.scratch(j.Source), []byte(workerCheck), 0o644); err != nil {
		return nil, nil, err
	}
	if argv, err = p.preprocess(ctx, j, o.Env.With("HIP_CLANG_PATH", o.ROCm.ClangDir)); err != nil {
		return nil, nil, err
	}
	cmd := run.Cmd{Name: argv[0], Args: append(argv[1:len(argv):len(argv)], "-o", "check.o"), Dir: j.Dir, Env: o.Env}
	if err := cmd.Run(ctx); err != nil {
		return nil, nil, err
	}
	object, err = os.ReadFile(p.scratch("check.o"))
	return argv, object, err
}

func (f *farm) check(ctx context.Context, host string, argv []string, object string, want []byte, env run.Env) error {
	// distcc shuns a host for a minute after a failure, which would hide one that has just been mended.
	cmd := f.command("", argv, object, env.With("DISTCC_BACKOFF_PERIOD", "0"), host)
	cmd.Timeout = 30 * time.Second
	if err := cmd.Run(ctx); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("it did not compile a test file (%s)", first)
	}
	if got, err := os.ReadFile(object); err != nil || !bytes.Equal(got, want) {
		return fmt.Errorf("its compiler or device library is not ours. Give it %s", f.Signature)
	}
	return nil
}
