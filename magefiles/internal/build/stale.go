package build

import (
	"context"

	"model-paddle/magefiles/internal/build/launcher"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/store"
)

// Ninja sees a change of a command or of a file's time. It does not see another compiler or launcher behind the same
// command, nor a variable that the compiler or a third party's Makefile reads. After those, everything is built again.

func (j *job) compilerInput() string {
	return store.Fingerprint(j.inputs.Compiler, j.inputs.Options.Flags, launcher.Revision)
}

func (j *job) hasSameCompiler() bool {
	return j.recorded("toolchain") == j.compilerInput() && !j.project.HasMoved()
}

func (j *job) dropObjects(context.Context) error {
	if store.Exists(j.tree.Record("toolchain")) || store.Exists(j.tree.Build()) {
		if err := j.removeCopyAndObjects(); err != nil {
			return err
		}
	}
	return j.record("toolchain", j.compilerInput())
}

// removeCopyAndObjects takes the two together, since configure and some third parties write in the copy.
func (j *job) removeCopyAndObjects() error {
	if err := cache.Remove(j.tree.Copy()); err != nil {
		return err
	}
	return cache.Remove(j.tree.Build())
}
