// Package release publishes a wheel on GitHub, with what is known about it.
package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/release/github"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// Options say what to release, and where.
type Options struct {
	Settings config.Settings
	GitHub   github.Options
	// From is a folder of the wheelhouse, its name, or the wheel in it. "" means the last wheel built.
	From       string
	Revision   int // 0 means 1
	Unverified bool
	DryRun     bool
	UI         *ui.Printer
}

// Run checks the wheel and publishes it, or finishes an earlier attempt.
func Run(ctx context.Context, o Options) error {
	if o.Revision < 0 || o.Revision > 9999 {
		return fmt.Errorf("-revision=%d is not between 1 and 9999. The first rebuild of a release is -revision=2", o.Revision)
	}
	entry, err := chooseEntry(o.Settings.Cache, o.From)
	if err != nil {
		return err
	}
	if err := checkCheckout(ctx, o.Settings.Root, entry); err != nil {
		return err
	}
	if !o.DryRun && o.GitHub.Token == "" {
		return fmt.Errorf("there is no login for %s. Run `gh auth login`, or set GH_TOKEN", o.GitHub.Repo.Host)
	}
	o.UI.Step("Checking %s", entry.Wheel())
	b, err := assemble(ctx, entry, o)
	if err != nil {
		return err
	}
	outbox := cache.Release(o.Settings.Cache)
	// Two runs at once would each take the other's upload for a half-made one.
	unlock, err := cache.Lock(outbox)
	if err != nil {
		return err
	}
	defer unlock()
	if o.DryRun {
		dir := filepath.Join(outbox, b.fields.Tag)
		if err := b.write(dir); err != nil {
			return err
		}
		o.UI.OK("%s is written to %s. Nothing was sent", b.fields.Tag, dir)
		return nil
	}
	client, err := github.New(o.GitHub)
	if err != nil {
		return err
	}
	o.UI.Step("Publishing %s on %s", b.fields.Tag, client.Repo)
	return publish(ctx, client, b)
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
	if errors.Is(err, os.ErrNotExist) || err == nil && strings.HasSuffix(from, ".whl") && filepath.Base(from) != entry.File {
		err = fmt.Errorf("%s is not a finished build. Give -from one of the folders in %s", from, cache.Wheelhouse(cacheDir))
	}
	return entry, err
}

// measure refuses a wheel that GitHub would, before anything reads it.
func measure(entry wheelhouse.Entry, out *ui.Printer) (file, error) {
	info, err := os.Stat(entry.Wheel())
	switch {
	case err != nil:
		return file{}, err
	case info.Size() >= github.AssetLimit:
		return file{}, fmt.Errorf("the wheel is %s, and GitHub takes only files under 2 GiB. Build it for fewer AMDGPU_TARGETS", ui.Size(info.Size()))
	case !wheelFile.MatchString(entry.File):
		return file{}, fmt.Errorf("GitHub would rename %q, and pip needs the name. Run `go tool mage build`", entry.File)
	case info.Size() > 2e9:
		out.Warn("the wheel is close to GitHub's limit of 2 GiB, where uploads often fail")
	}
	sum, err := store.SHA256(entry.Wheel())
	if err == nil && sum != entry.SHA256 {
		err = errors.New("the wheel has changed since it was built, so its patches and commit may not describe it. Run `go tool mage rebuild`")
	}
	return file{name: entry.File, sha256: sum, size: info.Size(), path: entry.Wheel()}, err
}

// assemble makes the release of an entry, or says why there can be none.
func assemble(ctx context.Context, entry wheelhouse.Entry, o Options) (b bundle, err error) {
	wheel, err := measure(entry, o.UI)
	if err != nil {
		return b, err
	}
	report, err := audit(ctx, wheel.path)
	if err != nil {
		return b, err
	}
	m := describe(report)
	m.ToolCommit, m.Wheel.File, m.Wheel.Size, m.Wheel.SHA256 = entry.ToolCommit, wheel.name, wheel.size, wheel.sha256
	b.name = m.name(cmp.Or(o.Revision, 1))
	m.Tag = b.name.String()
	if _, ok := ParseName(m.Tag); !ok {
		return b, fmt.Errorf("the wheel's content gives the tag %q, which `install` could not read. See `go tool mage audit %s`", m.Tag, wheel.path)
	}
	v, err := readVerdict(entry, wheel.sha256)
	if err != nil {
		return b, err
	}
	if m.Verification, err = judge(m, v, o.Unverified); err != nil {
		return b, err
	}
	private := secretsOf(o.GitHub.Token, o.Settings.Cache)
	patches, err := packPatches(entry.Patches(), private)
	if err != nil {
		return b, err
	}
	if err := private.checkWheel(ctx, wheel.path); err != nil {
		return b, err
	}
	manifest, err := store.Marshal(m)
	if err != nil {
		return b, err
	}
	b.files = []file{wheel}
	if v != nil {
		b.add(verdictFile, v.data)
	}
	b.add(ManifestFile, manifest)
	b.add(patchesFile, patches)
	b.addSums()
	b.fields = github.Fields{Tag: m.Tag, Title: m.Tag, Commit: m.ToolCommit, Prerelease: o.Unverified, Draft: true}
	if o.Unverified {
		b.fields.Title += " (unverified)"
	}
	b.fields.Notes, err = notes(m, v, o.GitHub.Repo)
	return b, err
}
