// Package release publishes a wheel on GitHub, with what is known about it.
package release

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/release/github"
	"model-paddle/magefiles/internal/sys/redact"
	"model-paddle/magefiles/internal/sys/ui"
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
		return fmt.Errorf("-revision=%d is not between 1 and 9999. The first rebuild of a release is -revision=2",
			o.Revision)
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
	built, err := gather(ctx, entry, o.Settings.Cache, o.UI)
	if err != nil {
		return err
	}
	claim, err := gate(ctx, built, secretsOf(o.GitHub.Token, o.Settings.Cache), o.Unverified)
	if err != nil {
		return err
	}
	b, err := assemble(built, claim, cmp.Or(o.Revision, 1), o.GitHub.Repo)
	if err != nil {
		return err
	}
	if differences := built.audit.Identity.Differences(); len(differences) > 0 {
		o.UI.Warn("this wheel is a variant (%s). It gets a tag of its own, and `install` takes it only with -tag",
			redact.Text(strings.Join(differences, "; ")))
	}
	return publishOrWrite(ctx, b, o)
}

// publishOrWrite publishes the bundle, or in a dry run writes it to the cache.
func publishOrWrite(ctx context.Context, b bundle, o Options) error {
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
