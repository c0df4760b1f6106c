package launcher

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
)

// workerCheck needs no header, and calls into ROCm's device library, which a worker links in from its own disk.
const workerCheck = `extern "C" __attribute__((device)) float __ocml_erf_f32(float);
extern "C" __attribute__((device, used)) float check(float x) { return __ocml_erf_f32(x); }
__attribute__((device)) float (*kept)(float) = check;
`

// findWorkers keeps the workers of DISTCC_HOSTS that turn a small HIP file into the very bytes that this machine does.
// It returns nil when there is none.
func (cfg *launchConfig) findWorkers(ctx context.Context, o Options) (*distccHosts, []string) {
	without := func(why error) (*distccHosts, []string) {
		return nil, []string{fmt.Sprintf("building on this machine alone, although DISTCC_HOSTS is set: %v", why)}
	}
	path, err := o.Env.LookPath("distcc")
	if err != nil {
		return without(errors.New("distcc is not installed. Install the distcc package"))
	}
	ask := func(option, hosts string) (string, error) {
		env := o.Env.With("DISTCC_HOSTS", hosts)
		return run.Cmd{Name: path, Args: []string{option}, Env: env, Timeout: time.Minute}.Output(ctx)
	}
	listed, err := ask("--show-hosts", o.DistccHosts)
	if err != nil || listed == "" {
		return without(errors.New("distcc cannot read it as a list of HOST[:PORT][/JOBS]. Correct DISTCC_HOSTS"))
	}
	d := &distccHosts{Path: path}
	argv, want, err := cfg.compileCheck(ctx, o)
	if err != nil {
		return without(fmt.Errorf("the file that checks workers does not compile here (%w). Run %s",
			err, self.Command("detect")))
	}
	d.Signature = string(regexp.MustCompile(`[ -~]*clang version[ -~]*`).Find(want))

	hosts := strings.Fields(listed)
	failures := make([]error, len(hosts))
	var checks sync.WaitGroup
	for i, host := range hosts {
		if !isLocal(host) {
			object := cfg.scratch(fmt.Sprintf("check%d.o", i))
			checks.Go(func() { failures[i] = d.check(ctx, host, argv, object, want, o.Env) })
		}
	}
	checks.Wait()

	var notes []string
	for i, host := range hosts {
		switch {
		case isLocal(host):
			d.Local = true
		case failures[i] != nil:
			notes = append(notes, fmt.Sprintf("leaving out the distcc worker %s: %v. See docs/performance.md",
				host, failures[i]))
		default:
			count, _ := ask("-j", host)
			slots, _ := strconv.Atoi(count)
			d.Hosts, d.Slots = append(d.Hosts, host), d.Slots+max(slots, 1)
		}
	}
	if len(d.Hosts) == 0 {
		return nil, append(notes, "building on this machine alone: DISTCC_HOSTS names no usable worker")
	}
	return d, append(notes, fmt.Sprintf("distcc adds %d jobs on %s", d.Slots, strings.Join(d.Hosts, " ")))
}

func isLocal(host string) bool { return host == "localhost" || strings.HasPrefix(host, "localhost/") }

// compileCheck returns the command that workers get, and the object that it gives here.
func (cfg *launchConfig) compileCheck(ctx context.Context, o Options) (argv []string, object []byte, err error) {
	j := job{Dir: cfg.scratch(""), Compiler: o.ROCm.Hipcc, Source: "check.cu", HIP: true, Unit: "check",
		Scratch: cfg.scratch("check")}
	j.Flags = []string{"-nogpuinc", "-fPIC"}
	for _, target := range o.Targets {
		j.Flags = append(j.Flags, "--offload-arch="+target)
	}
	if err := store.Write(cfg.scratch(j.Source), []byte(workerCheck), 0o644); err != nil {
		return nil, nil, err
	}
	if argv, err = cfg.preprocess(ctx, j, o.Env.With("HIP_CLANG_PATH", o.ROCm.ClangDir)); err != nil {
		return nil, nil, err
	}
	cmd := run.Cmd{Name: argv[0], Args: slices.Concat(argv[1:], []string{"-o", "check.o"}),
		Dir: j.Dir, Env: o.Env}
	if err := cmd.Run(ctx); err != nil {
		return nil, nil, err
	}
	object, err = os.ReadFile(cfg.scratch("check.o"))
	return argv, object, err
}

func (d *distccHosts) check(
	ctx context.Context, host string, argv []string, object string, want []byte, env run.Env,
) error {
	// distcc avoids a host for a minute after a failure, which would hide one that has just been fixed.
	cmd := d.command("", argv, object, env.With("DISTCC_BACKOFF_PERIOD", "0"), host)
	cmd.Timeout = 30 * time.Second
	if err := cmd.Run(ctx); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("it did not compile a test file (%s)", first)
	}
	if got, err := os.ReadFile(object); err != nil || !bytes.Equal(got, want) {
		return fmt.Errorf("its compiler or device library is not ours. Give it %s", d.Signature)
	}
	return nil
}
