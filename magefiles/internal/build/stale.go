package build

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/store"
)

// Ninja sees a change of a command or of a file's time. These steps drop what any other change has made stale.

func (j *job) compilerInput() string {
	compiler := j.inputs.Compiler
	compiler.HIPVariables = nil
	return store.Fingerprint(compiler)
}

func (j *job) hasSameCompiler() bool {
	return j.recorded("toolchain") == j.compilerInput() && !j.project.HasMoved()
}

func (j *job) dropAllObjects(ctx context.Context) error {
	isUpgrade := j.recorded("toolchain") == j.oldToolchainInput() && !j.project.HasMoved()
	if isUpgrade {
		return j.record("toolchain", j.compilerInput())
	}
	return j.recording("toolchain", j.compilerInput(), func() error {
		return errors.Join(cache.Remove(j.tree.Build()), j.local.RemoveObjects(ctx))
	})
}

func (j *job) hipInput() string { return store.Fingerprint(j.inputs.Compiler.HIPVariables) }

func (j *job) hasSameHIPVariables() bool { return j.recorded("hip-variables") == j.hipInput() }

func (j *job) dropHIPObjects(context.Context) error {
	return j.dropIfRecorded("hip-variables", j.hipInput(), j.project.RemoveHIPObjects)
}

func (j *job) flagsInput() string { return store.Fingerprint(j.inputs.Options.Flags) }

func (j *job) hasSameFlags() bool { return j.recorded("flags") == j.flagsInput() }

// dropThirdParties is for those that read the flags from the environment, once or in a Makefile.
func (j *job) dropThirdParties(ctx context.Context) error {
	return j.dropIfRecorded("flags", j.flagsInput(), func() error {
		return errors.Join(os.RemoveAll(j.tree.Record("configure")), // which writes their scripts
			cache.Remove(filepath.Join(j.tree.Build(), "third_party")), j.local.RemoveObjects(ctx))
	})
}

// dropIfRecorded takes a tree with no such record for one that is new, or that an earlier release built with this
// input. So the old record gives way to one that matches nothing, in case the run is killed midway.
func (j *job) dropIfRecorded(step, input string, drop func() error) error {
	if store.Exists(j.tree.Record(step)) {
		if err := errors.Join(j.record(step, "dropping"), drop()); err != nil {
			return err
		}
	}
	return j.record(step, input)
}
