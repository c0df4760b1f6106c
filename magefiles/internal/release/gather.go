package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/release/github"
	"model-paddle/magefiles/internal/release/manifest"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/wheel"
	"model-paddle/magefiles/internal/wheel/verify"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// candidate is a build that is up for release, with all that is known about it.
type candidate struct {
	wheel      file
	toolCommit string
	audit      wheel.Report
	verdict    *verdict // nil if there is none for this wheel
	patches    []store.TarFile
}

// gather reads a build. It audits the wheel afresh, since the records beside it may be of an earlier one.
func gather(ctx context.Context, entry wheelhouse.Entry, out *ui.Printer) (c candidate, err error) {
	c.toolCommit = entry.ToolCommit
	if c.wheel, err = wheelAsset(entry, out); err != nil {
		return c, err
	}
	id, err := wheel.ReadIdentity(c.wheel.path)
	if err != nil {
		return c, fmt.Errorf("%w. Only a wheel from %s can be released", err, self.Command("build"))
	}
	if c.audit, err = wheel.Audit(ctx, c.wheel.path, wheel.Expect{Targets: id.Targets}); err != nil {
		return c, err
	}
	if c.verdict, err = readVerdict(entry, c.wheel.sha256); err != nil {
		return c, err
	}
	c.patches, err = readPatches(entry.Patches())
	return c, err
}

func chooseEntry(cacheDir, from string) (wheelhouse.Entry, error) {
	if from == "" {
		return wheelhouse.Last(cacheDir)
	}
	dir := from
	if strings.HasSuffix(from, ".whl") {
		dir = filepath.Dir(from)
	} else if !store.Exists(from) {
		dir = filepath.Join(cache.Wheelhouse(cacheDir), from)
	}
	entry, err := wheelhouse.Open(dir)
	otherWheel := err == nil && strings.HasSuffix(from, ".whl") && filepath.Base(from) != entry.File
	if errors.Is(err, os.ErrNotExist) || otherWheel {
		err = fmt.Errorf("%s is not a finished build. Give -from one of the folders in %s",
			from, cache.Wheelhouse(cacheDir))
	}
	return entry, err
}

// wheelAsset refuses a wheel that GitHub would refuse, and otherwise takes its digest.
func wheelAsset(entry wheelhouse.Entry, out *ui.Printer) (file, error) {
	info, err := os.Stat(entry.Wheel())
	switch {
	case err != nil:
		return file{}, err
	case info.Size() >= github.AssetLimit:
		return file{}, fmt.Errorf("the wheel is %s, and GitHub takes only files under 2 GiB. "+
			"Build it for fewer AMDGPU_TARGETS", ui.Size(info.Size()))
	case !manifest.ValidWheelName(entry.File):
		return file{}, fmt.Errorf("GitHub would rename %q, and pip needs the name. Run %s",
			entry.File, self.Command("build"))
	case info.Size() > 2e9:
		out.Warn("the wheel is close to GitHub's limit of 2 GiB, where uploads often fail")
	}
	sum, err := store.SHA256(entry.Wheel())
	if err == nil && sum != entry.SHA256 {
		err = fmt.Errorf("the wheel has changed since it was built, so its patches and commit may not describe it. "+
			"Run %s", self.Command("rebuild"))
	}
	return file{name: entry.File, sha256: sum, size: info.Size(), path: entry.Wheel()}, err
}

// verdict is the verify document of one wheel, fit to publish.
type verdict struct {
	verify.Result
	data []byte
}

// readVerdict returns nil unless the entry has a verdict on the wheel with this digest.
func readVerdict(entry wheelhouse.Entry, sha256 string) (*verdict, error) {
	data, err := os.ReadFile(entry.Verdict())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	v := verdict{data: redactJSON(data)}
	if err := store.Unmarshal(entry.Verdict(), v.data, &v.Result); err != nil || v.WheelSHA256 != sha256 {
		return nil, err
	}
	return &v, nil
}

func readPatches(dir string) ([]store.TarFile, error) {
	if !store.Exists(filepath.Join(dir, "series")) {
		return nil, fmt.Errorf("the wheel's exported patches are missing from %s. Run %s", dir, self.Command("build"))
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var patches []store.TarFile
	for _, entry := range entries {
		name := entry.Name()
		if !entry.Type().IsRegular() || name != "series" && filepath.Ext(name) != ".patch" {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		patches = append(patches, store.TarFile{Name: name, Data: data})
	}
	return patches, nil
}
