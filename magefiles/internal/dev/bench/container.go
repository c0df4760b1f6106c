package bench

import (
	"context"
	"fmt"
	"slices"

	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/toolchain"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/self"
)

const containerMeasure = "container"

// NeedsROCm is false when the container is the only measure, since that one is taken from outside any toolchain.
func (o Options) NeedsROCm() bool {
	isOther := func(name string) bool { return name != containerMeasure }
	return len(o.Measures) == 0 || slices.ContainsFunc(o.Measures, isOther)
}

// container is what entering a ready container adds to a run. Unless it was asked for by name,
// a host that cannot take it skips it.
func (b *bench) container(ctx context.Context) ([]Row, error) {
	if err := b.checkContainerIsReady(ctx); err != nil {
		if len(b.Measures) > 0 {
			return nil, err
		}
		b.UI.Info("The container measure is skipped: %v", err)
		return nil, nil
	}
	b.UI.Step("Entering the container")
	env := run.Environ().With("TOOLCHAIN", host.InContainer)
	took, err := medians(ctx, 5,
		run.Cmd{Name: b.self, Args: []string{"shell", "-c=true"}, Dir: b.Settings.Root, Env: env, KeepHelpers: true},
		run.Cmd{Name: b.self, Args: []string{"-l"}, Dir: b.Settings.Root, Env: env})
	if err != nil {
		return nil, err
	}
	return []Row{{
		Name: "entering a ready container", Value: took[0] - took[1], Unit: " s", AtMost: true, Limit: 3,
		Detail: fmt.Sprintf("the tool alone starts in %.2f s", took[1]),
	}}, nil
}

func (b *bench) checkContainerIsReady(ctx context.Context) error {
	if host.CurrentToolchain().Kind != host.OnHost {
		return fmt.Errorf("it cannot be taken from inside a toolchain. On the host, run %s by itself",
			self.Command("bench -only="+containerMeasure))
	}
	s := b.Settings
	s.Toolchain = host.InContainer
	choice, err := toolchain.Choose(ctx, s, toolchain.Runtime)
	if err != nil {
		return err
	}
	if ready, err := choice.ImageIsReady(ctx, s); ready || err != nil {
		return err
	}
	return fmt.Errorf("the image %s is not ready, and the benchmark downloads none. Set CONTAINER_IMAGE to one that is, "+
		"or prepare this one: set TOOLCHAIN=container and run %s", s.ContainerImage, self.Command("shell -c=true"))
}
