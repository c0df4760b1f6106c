package bench

import (
	"context"
	"fmt"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/dev/distccd"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
)

func (b *bench) warmBoth(ctx context.Context) (byHand, ours Build, err error) {
	if _, err = b.coldOurs(ctx, 0); err == nil {
		_, err = b.timed(ctx, "by-hand-cold", firstFolder, b.python.Executable, b.byHand)
	}
	if err == nil {
		byHand, err = b.timed(ctx, "by-hand-warm", newFolder, b.python.Executable, b.byHand)
	}
	if err == nil {
		ours, err = b.timed(ctx, "warm", newFolder, b.python.Executable, b.ours("ccache"))
	}
	return byHand, ours, err
}

func speedup(name string, peer, ours Build, limit, goal float64) Row {
	return Row{
		Name: name, Value: peer.Seconds / ours.Seconds, Unit: "x", Limit: limit, Goal: goal,
		Detail: fmt.Sprintf("%.1f s against %.1f s", ours.Seconds, peer.Seconds),
	}
}

func (b *bench) warm(ctx context.Context) ([]Row, error) {
	plain, err := b.medianPlain(ctx)
	if err != nil {
		return nil, err
	}
	byHand, ours, err := b.warmBoth(ctx)
	if err != nil {
		return nil, err
	}
	row := speedup("new cache folder, against cold plain", plain, ours, 15, 50)
	b.result.Speedup.Warm = &row.Value
	return []Row{row, speedup("new cache folder, against ccache by hand", byHand, ours, 1, 0)}, nil
}

func (b *bench) secondPython(ctx context.Context) ([]Row, error) {
	other, err := b.otherPython(ctx)
	if err != nil {
		return nil, err
	}
	plain, err := b.medianPlain(ctx)
	if err != nil {
		return nil, err
	}
	ours, err := b.timed(ctx, "second-python", firstFolder, other.Executable, b.ours("ccache"))
	if err != nil {
		return nil, err
	}
	row := speedup("second Python, against cold plain", plain, ours, 5, 15)
	row.Detail += fmt.Sprintf(", Python %s after %s", other.Version, b.python.Version)
	b.result.Speedup.SecondPython = &row.Value
	return []Row{row}, nil
}

func (b *bench) otherPython(ctx context.Context) (python.Interpreter, error) {
	for _, name := range []string{"python3", "python3.13", "python3.12", "python3.11", "python3.10", "python3.14"} {
		other, err := python.Inspect(ctx, name)
		if err == nil && other.ABI != b.python.ABI && other.HasVenv && store.Exists(other.Include+"/Python.h") &&
			store.Exists(other.Library) {
			return other, nil
		}
	}
	return python.Interpreter{}, fmt.Errorf("PATH has no second Python with headers and venv. Install one, and run %s",
		self.Command("bench -only=python"))
}

func (b *bench) distcc(ctx context.Context) ([]Row, error) {
	without, err := b.coldOurs(ctx, 0)
	if err != nil {
		return nil, err
	}
	// The worker is not waited for until the build has been timed, so its CPU time is not counted as ours.
	worker, stop, err := distccd.Start(ctx, b.rocm.CXX, b.result.Host.Jobs)
	if err != nil {
		return nil, fmt.Errorf("%w. Install the distcc package, and run %s", err, self.Command("bench -only=distcc"))
	}
	defer stop()
	with, err := b.timed(ctx, "distcc", firstFolder, b.python.Executable,
		b.ours("ccache-distcc", func(s *config.Settings) { s.DistccHosts = worker }))
	if err != nil {
		return nil, err
	}
	same, err := sameDeviceCode("distcc", without, with)
	return []Row{{
		Name: "local CPU time with distcc, against without", Value: 100 * with.CPUSeconds / without.CPUSeconds,
		Unit: "%", AtMost: true, Limit: 30, Goal: 12,
		Detail: fmt.Sprintf("%.1f s against %.1f s, %d of %d compiles on the worker",
			with.CPUSeconds, without.CPUSeconds, with.Remote, with.Compiles),
	}, same}, err
}
