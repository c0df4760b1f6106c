package build

import (
	"fmt"
	"os"

	"model-paddle/magefiles/internal/build/cmake"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// Releases before the record of inputs had other fingerprints. Each is accepted once, and then replaced.

// oldToolchainInput is what they recorded of the compiler.
func (j *job) oldToolchainInput() string {
	return store.Fingerprint(j.rocm.Root, j.rocm.Version, j.rocm.HIPVersion)
}

// oldWheelInput is what they recorded of a wheel built with no choice of the user's.
func (j *job) oldWheelInput() string {
	in, noFlags := j.inputs, []string{"", "", "", ""}
	return store.Fingerprint(in.Source.Revision, in.Recipe, in.LocalWork, j.oldToolchainInput(), in.Options.PythonPrefix,
		in.Options.Python, in.Options.Targets, cmake.Options("", j.python), in.Options.CMakeArgs,
		in.Options.PrecompiledHeaders, noFlags)
}

// keepEarlierReleasesWheel moves such a wheel beside the folder that a new one is about to take. It may be the only
// one that a GPU has checked, and no later build gives the same bytes.
func (j *job) keepEarlierReleasesWheel() error {
	old, err := wheelhouse.Open(j.wheel.Dir)
	if isOld := err == nil && old.Identity.Repository == ""; !isOld {
		return nil
	}
	kept := fmt.Sprintf("%s-%.8s", old.Dir, old.SHA256)
	j.UI.Info("    The wheel that an earlier model-paddle built is kept in %s", kept)
	return os.Rename(old.Dir, kept)
}
