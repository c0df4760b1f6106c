package cmake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
)

// batch is a Ninja file that compiles some objects and nothing else. Asked for one of them in Paddle's own Ninja file,
// Ninja would first build most of the library that it belongs to, and all of those that it links.
type batch struct {
	manifest string
	objects  []string
	// FindHIP rewrites a file of dependencies with each compile, and CMake then configures again. close puts these
	// back, which is safe because the main build has no record of the batch's compiles and so repeats them.
	dependFiles []savedFile
}

type savedFile struct {
	path     string
	content  []byte
	modified time.Time
}

// newBatch leaves out the objects that are up to date.
func (p *Project) newBatch(ctx context.Context, objects []string) (*batch, error) {
	const folder = "early" // in the build folder; it has a Ninja log of its own
	b := &batch{manifest: filepath.Join(p.Tree.Build(), folder, "early.ninja")}
	if err := os.RemoveAll(filepath.Dir(b.manifest)); err != nil || len(objects) == 0 {
		return b, err
	}
	var err error
	if b.objects, err = p.outOfDate(ctx, objects, b.manifest); err != nil || len(b.objects) == 0 {
		return b, err
	}
	listing, err := p.query(append([]string{"-t", "commands", "-s"}, b.objects...)...).Output(ctx)
	if err != nil {
		return b, err
	}
	commands := strings.Split(listing, "\n")
	if len(commands) != len(b.objects) {
		return b, fmt.Errorf("ninja gave %d commands for %d objects. Run %s, which compiles no file ahead of its turn",
			len(commands), len(b.objects), self.Command("build -keepGoing"))
	}
	text := "builddir = " + folder + "\nrule compile\n  command = $run\n  description = Building $out\n"
	escapePath := strings.NewReplacer("$", "$$", " ", "$ ", ":", "$:").Replace
	for i, object := range b.objects {
		command := strings.ReplaceAll(commands[i], "$", "$$")
		text += fmt.Sprintf("build %s: compile\n  run = %s\n", escapePath(object), command)
		b.save(filepath.Join(p.Tree.Build(), object+".depend"))
	}
	return b, store.Write(b.manifest, []byte(text), 0o644)
}

// outOfDate asks Ninja for a dry run, through a file of another name: a dry run of build.ninja itself can stop at
// the question whether CMake has to run. CMake and FindHIP end each compile's description with its object.
func (p *Project) outOfDate(ctx context.Context, objects []string, scratchFile string) ([]string, error) {
	if err := store.Write(scratchFile, []byte("include build.ninja\n"), 0o644); err != nil {
		return nil, err
	}
	plan, err := p.query(append([]string{"-f", scratchFile, "-n", "--"}, objects...)...).Output(ctx)
	planned := map[string]bool{}
	for line := range strings.SplitSeq(plan, "\n") {
		planned[path.Clean(line[strings.LastIndex(line, " ")+1:])] = true
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object string) bool { return !planned[object] }), err
}

// save does nothing for a host object, which has no such file.
func (b *batch) save(path string) {
	info, statErr := os.Stat(path)
	content, readErr := os.ReadFile(path)
	if errors.Join(statErr, readErr) == nil {
		b.dependFiles = append(b.dependFiles, savedFile{path, content, info.ModTime()})
	}
}

// close ignores errors, since the worst that follows is one more run of CMake.
func (b *batch) close() {
	for _, file := range b.dependFiles {
		if store.Write(file.path, file.content, 0o644) == nil {
			_ = os.Chtimes(file.path, file.modified, file.modified)
		}
	}
}
