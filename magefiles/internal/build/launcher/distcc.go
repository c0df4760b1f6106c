package launcher

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/google/shlex"

	"model-paddle/magefiles/internal/sys/run"
)

// distccHosts are the distcc workers that passed their check.
type distccHosts struct {
	Path  string   `json:"path"`
	Hosts []string `json:"hosts"`
	Slots int      `json:"slots"`
	Local bool     `json:"local"` // DISTCC_HOSTS names localhost too
	// Signature is the version line that our compiler leaves in each object.
	Signature string `json:"signature"`
}

func (cfg *launchConfig) compileRemotely(ctx context.Context, j job) error {
	env := run.Environ()
	argv, err := cfg.preprocess(ctx, j, env)
	defer os.Remove(j.preprocessed())
	if err != nil {
		return err
	}
	if err := tryRun(ctx, cfg.Distcc.command(j.Dir, argv, j.Object, env, cfg.Distcc.Hosts...)); err != nil {
		return err
	}
	// A worker can be upgraded in the middle of a build.
	object, err := os.ReadFile(resolve(j.Dir, j.Object))
	if err != nil {
		return err
	}
	if !bytes.Contains(object, []byte(cfg.Distcc.Signature)) {
		return errors.New("the worker has another compiler")
	}
	return j.writeDepfile(nil)
}

// command runs a compile of preprocessed source on one of hosts.
func (d *distccHosts) command(dir string, argv []string, object string, env run.Env, hosts ...string) run.Cmd {
	cmd := child(dir, slices.Concat([]string{d.Path}, argv, []string{"-o", object})...)
	// The launcher falls back by itself, within this machine's job count.
	cmd.Env = env.With("DISTCC_HOSTS", strings.Join(hosts, " "), "DISTCC_FALLBACK", "0")
	if env["DISTCC_IO_TIMEOUT"] == "" {
		cmd.Env["DISTCC_IO_TIMEOUT"] = "1200" // distcc's own 300 s is less than a heavy kernel can take
	}
	return cmd
}

func (j job) preprocessed() string {
	if strings.HasSuffix(j.Source, ".c") {
		return j.Scratch + ".i"
	}
	return j.Scratch + ".ii"
}

// preprocess writes the job's source with every pass expanded, and returns the command, less its -o, that compiles
// that. distcc does not know HIP, but passes a .ii file on untouched.
func (cfg *launchConfig) preprocess(ctx context.Context, j job, env run.Env) ([]string, error) {
	listing := listHeaders(j.headerList())
	cmd := child(j.Dir, j.argv(slices.Concat(cfg.PrefixMaps, listing, []string{"-E", "-o", j.preprocessed()})...)...)
	cmd.Env = env.With("HIPCC_VERBOSE", "1")
	out, err := cmd.Output(ctx)
	if err != nil {
		return nil, err
	}
	argv := slices.Concat([]string{cmd.Name}, cmd.Args)
	if j.HIP {
		// hipcc adds options of its own, so the worker gets the clang command that hipcc ran.
		_, line, _ := strings.Cut(out, "hipcc-cmd:")
		line, _, _ = strings.Cut(line, "\n")
		if argv, err = shlex.Split(line); err != nil || len(argv) == 0 {
			return nil, errors.New("hipcc did not show its clang command")
		}
	}
	var remote []string
	for i := 0; i < len(argv); i++ {
		switch arg := argv[i]; {
		case len(argv)-i >= len(listing) && slices.Equal(argv[i:i+len(listing)], listing):
			i += len(listing) - 1
		case arg == "-x" || arg == "-o" || arg == "-include" || arg == "-imacros":
			i++
		case arg != "-E" && arg != j.Source:
			remote = append(remote, arg)
		}
	}
	if j.HIP {
		// For preprocessed input the driver drops -cuid, and every object would then define the same symbol.
		remote = append(remote, "--language=hip-cpp-output", "-Xclang", "-cuid="+j.Unit)
	}
	return append(remote, "-Wno-unused-command-line-argument", "-c", j.preprocessed()), nil
}
