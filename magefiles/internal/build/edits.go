package build

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/build/localwork"
	"model-paddle/magefiles/internal/build/source"
	"model-paddle/magefiles/internal/sys/store"
)

// errEdited starts the steps over, so that the wheel and its record are of the same files.
var errEdited = errors.New("files of Paddle's tree changed during each of three tries to build it. " +
	"Stop editing them, then run the command again")

func (j *job) hasNoTree() bool { return !store.Exists(j.tree.Source()) }

func (j *job) repairIndexes(ctx context.Context) error {
	return source.RepairIndexes(ctx, j.tree.Source())
}

func (j *job) readLocalWork(ctx context.Context) (err error) {
	if j.local, err = localwork.Open(ctx, j.tree); err != nil {
		return err
	}
	j.work, err = j.local.Find(ctx)
	j.inputs.LocalWork = j.work.Fingerprint
	return err
}

// fixFileTimes makes the times that Ninja goes by agree with the files' content.
func (j *job) fixFileTimes(ctx context.Context) error {
	count, err := j.project.FixFutureTimes(ctx)
	if count > 0 {
		j.UI.Warn("%d files were dated in the future, and what depends on them is built again. Check this host's clock", count)
	}
	var changed []string
	for _, name := range j.local.Uncompiled(j.work) {
		changed = append(changed, filepath.Join(j.tree.Source(), name))
	}
	if err := errors.Join(err, j.project.RemoveEmptyObjects(), j.project.RebuildThirdParties(changed)); err != nil {
		return err
	}
	return j.local.Touch(j.work)
}

// checkForEdits asks for another pass if the user's work has changed since the build read it. A file that was written
// but has its old content counts only in the first pass, in case it is the build that writes it every time.
func (j *job) checkForEdits(ctx context.Context) error {
	work, err := j.local.Find(ctx)
	if err != nil {
		return err
	}
	if work.Fingerprint != j.work.Fingerprint || j.pass == 1 && len(j.local.Uncompiled(work)) > 0 {
		return errEdited
	}
	return nil
}

// watchThirdParties runs a tool that writes in submodules. Their patch steps discard edits there, so it saves those.
func (j *job) watchThirdParties(ctx context.Context, tool func() error) error {
	edits, err := j.local.SubmoduleEdits(ctx)
	if err != nil {
		return err
	}
	if len(edits) == 0 {
		return j.local.Watch(ctx, true, tool)
	}
	backup, err := j.tree.NewKeptDir()
	if err == nil {
		err = j.local.Copy(edits, backup)
	}
	if err != nil {
		return err
	}
	err = j.local.Watch(ctx, true, tool)
	if j.local.Equals(edits, backup) {
		return errors.Join(err, os.RemoveAll(backup))
	}
	j.UI.Warn("Paddle's build has changed files that you edited in a submodule. Your versions are in %s", backup)
	return err
}
