package localwork

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"model-paddle/magefiles/internal/sys/git"
)

// watch is the state of a tree before a build's tool started.
type watch struct {
	Started      time.Time         `json:"started"`
	Before       map[string]string `json:"before"`
	InSubmodules bool              `json:"in_submodules"`
}

// heartbeat is how often a watch touches its record, which after a kill then tells when the build ended.
const heartbeat = time.Second

// unknownContent, in a record's Compiled, equals no file's content.
const unknownContent = "unknown"

// Watch runs one of the build's tools, and takes the untracked files that appear or change meanwhile for the build's.
// With inSubmodules, it takes any change in a submodule too: configure and the third parties write there.
func (t *Tree) Watch(ctx context.Context, inSubmodules bool, tool func() error) error {
	changes, err := scan(ctx, t.tree.Source())
	if err != nil {
		return err
	}
	t.record.Watching = &watch{Started: time.Now(), Before: map[string]string{}, InSubmodules: inSubmodules}
	for name, c := range changes {
		t.record.Watching.Before[name] = c.content
	}
	if err := t.save(); err != nil {
		return err
	}
	beating, stop := context.WithCancel(ctx)
	go func() {
		for ticks := time.Tick(heartbeat); beating.Err() == nil; <-ticks {
			_ = os.Chtimes(t.recordPath(), time.Now(), time.Now())
		}
	}()
	toolErr := tool()
	stop()
	if ctx.Err() != nil {
		return toolErr // the next Open ends the watch
	}
	if err := t.endWatch(ctx, false); toolErr == nil {
		return err
	}
	return toolErr
}

// endWatch records what the tool wrote. killed says that it ended unseen, at about the record's last heartbeat.
func (t *Tree) endWatch(ctx context.Context, killed bool) error {
	w, ended := t.record.Watching, time.Now()
	if info, err := os.Stat(t.recordPath()); err == nil && killed && w.Before != nil {
		ended = info.ModTime().Add(3 * heartbeat)
	}
	changes, err := scan(ctx, t.tree.Source())
	if err != nil {
		return err
	}
	for name, c := range changes {
		mayBeBuilds := w.InSubmodules || !c.inSubmodule
		cameLater := killed && changedAt(t.path(name)).After(ended)
		if mayBeBuilds && c.content != w.Before[name] && !cameLater {
			t.record.Leftovers[name], t.record.Doubtful[name] = c.content, killed
		}
	}
	// An edit that was made and taken back while the tool ran has left no trace in the content, but may be in an object.
	tracked, err := git.Repo(t.tree.Source()).Output(ctx, "ls-files", "-z")
	for name := range strings.SplitSeq(tracked, "\x00") {
		if changedAt(t.path(name)).After(w.Started) {
			t.record.Compiled[name] = unknownContent
		}
	}
	t.record.Watching = nil
	return errors.Join(err, t.save())
}
