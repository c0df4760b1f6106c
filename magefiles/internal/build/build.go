// Package build runs the steps from detect to audit in order, and redoes only those whose input has changed.
package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"model-paddle/magefiles/internal/build/cmake"
	"model-paddle/magefiles/internal/build/launcher"
	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/build/source"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/detect"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// Goal is how far a run goes.
type Goal int

// The goals, in order.
const (
	Prepare Goal = iota
	Configure
	Early // the third parties and the patched files
	Wheel
)

// Options describe a run.
type Options struct {
	Settings config.Settings
	UI       *ui.Printer
	Goal     Goal
	Needs    detect.Needs
	// ShowHost checks the host and prints all of it, even if it has passed before.
	ShowHost  bool
	KeepGoing bool
	// Rehearsal goes into the wheel's identity, and changes nothing else.
	Rehearsal bool
}

// Outcome is what a run left.
type Outcome struct {
	Tree  cache.Tree
	Wheel wheelhouse.Entry // when that was the goal
	// Warned says that a group was left out which bears on results, or did not match.
	Warned bool
}

// pause is the first wait before a download is tried again.
const pause = 2 * time.Second

// job is one run: its plan, and what its steps have found so far.
type job struct {
	Options
	plan
	recipe   *recipe.Recipe
	prepared prepared
	project  cmake.Project
	launcher *launcher.Setup // nil until the tree is configured
	attempt  cache.Attempt

	// These are asked for once: on WSL2 rocminfo is slow, and a local repository may move during the run.
	machine  *host.Host
	revision *source.Revision
}

// Run takes the tree that the settings name as far as the goal.
func Run(ctx context.Context, options Options) (Outcome, error) {
	j := &job{Options: options, attempt: cache.Attempt{StartedAt: time.Now()}}
	var outcome Outcome
	err := j.timed("settings", func() error { return j.open(ctx) })
	if err == nil {
		var release func()
		if release, err = j.hold(); err != nil {
			return outcome, err // the attempt on record is the other run's
		}
		defer release()
		outcome.Wheel, err = j.steps(run.Owner(j.tree).Adopt(ctx))
	}
	outcome.Tree, outcome.Warned = j.tree, j.prepared.warned()
	// A run with nothing to do must not replace the timings of the one that did the work.
	last, _ := cache.LastAttempt(j.Settings.Cache)
	if ctx.Err() == nil && (err != nil || j.launcher != nil || last.FailedStep != "" || last.Folder != j.attempt.Folder) {
		_ = j.attempt.Save(j.Settings.Cache)
	}
	return outcome, err
}

func (j *job) open(ctx context.Context) (err error) {
	if j.recipe, err = recipe.Load(j.patches()); err != nil {
		return err
	}
	if j.plan, err = newPlan(ctx, j.Settings, j.Goal > Prepare); err != nil {
		return err
	}
	if err := CheckCachePath(j.Settings.Cache); err != nil && j.Goal > Prepare {
		return err
	} else if err != nil {
		j.UI.Warn("%v", err)
	}
	j.attempt.Folder = j.tree.Key()
	j.project = cmake.Project{Tree: j.tree, UI: j.UI, KeepGoing: j.KeepGoing, Pause: pause, SlowAfter: time.Minute}
	return j.recipe.CheckNames(j.facts())
}

func (j *job) steps(ctx context.Context) (entry wheelhouse.Entry, err error) {
	j.inheritFallbacks()
	if j.ShowHost {
		if err := j.timed("detect", func() error { return j.detect(ctx) }); err != nil {
			return entry, err
		}
	}
	if entry, ok := j.finished(ctx); ok {
		return j.reuse(ctx, entry)
	}
	if j.Goal > Prepare && !j.ShowHost {
		if err := j.timed("detect", func() error { return j.detect(ctx) }); err != nil {
			return entry, err
		}
	}
	if err := j.timed("prepare", func() error { return j.logFetch(j.prepare(ctx)) }); err != nil {
		return entry, err
	}
	// After `clean`, or a change that was taken back, the wheel can be current although the tree was not.
	if entry, ok := j.finished(ctx); ok {
		return j.reuse(ctx, entry)
	}
	if err := j.timed("venv", func() error { return j.venv(ctx) }); err != nil || j.Goal == Prepare {
		return entry, err
	}
	if err := j.timed("configure", func() error { return j.configure(ctx) }); err != nil || j.Goal == Configure {
		return entry, err
	}
	if err := j.compile(ctx); err != nil || j.Goal == Early {
		return entry, err
	}
	if err := j.timed("audit", func() error { entry, err = j.deliver(ctx); return err }); err != nil {
		return entry, err
	}
	j.summarize()
	return entry, nil
}

// hold locks the tree, and clears up after a run that was killed.
func (j *job) hold() (release func(), err error) {
	unlock, err := cache.Lock(string(j.tree))
	if err != nil {
		return nil, err
	}
	running := filepath.Join(string(j.tree), "running")
	if store.Exists(running) {
		run.Owner(j.tree).Reap()
		source.RemoveLocks(filepath.Join(j.tree.Source(), ".git"))
	}
	if err := os.WriteFile(running, nil, 0o644); err != nil {
		unlock()
		return nil, fmt.Errorf("%w. Free some disk, or set MODEL_PADDLE_CACHE to another folder", err)
	}
	return func() {
		// A failed or interrupted step may have had its git killed too.
		if j.attempt.FailedStep == "" {
			_ = os.Remove(running)
		}
		unlock()
	}, nil
}

func (j *job) patches() string { return filepath.Join(j.Settings.Root, "patches") }
