package cmake

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/store"
)

// CompilePatched compiles the files that differ from Paddle's commit ahead of all others, so that a wrong edit shows
// in minutes. The main build compiles them again.
//
// With includers, it goes on to the files that directly include a patched kernel header. That is worth it only when
// ccache makes their second compile free.
func (p *Project) CompilePatched(ctx context.Context, graph Graph, commit string, includers bool) error {
	changed, err := git.Repo(p.Tree.Source()).Output(ctx, "diff", "--name-only", "--ignore-submodules", commit, "--")
	if err != nil {
		return err
	}
	patched := strings.Split(changed, "\n")
	if err := p.compileEarly(ctx, "patched files", graph, commit, patched); err != nil || !includers {
		return err
	}
	including, err := p.includers(ctx, patched)
	if err != nil {
		return err
	}
	return p.compileEarly(ctx, "files that include a patched header", graph, commit, including)
}

func (p *Project) compileEarly(ctx context.Context, label string, graph Graph, commit string, sources []string) error {
	objects := graph.objects(sources)
	isPaddles := func(source string) bool { return store.Exists(filepath.Join(p.Tree.Source(), source)) }
	if err := p.Ninja(ctx, "generated headers", graph.generators(objects, isPaddles)...); err != nil {
		return err
	}
	batch, err := p.newBatch(ctx, objects)
	if err != nil {
		return err
	}
	defer batch.close()
	for {
		err := p.ninja(ctx, label, batch.manifest, batch.objects)
		waiting := p.waitingForGenerator(ctx, err, commit)
		rest := slices.DeleteFunc(slices.Clone(batch.objects), func(o string) bool { return slices.Contains(waiting, o) })
		if len(rest) == len(batch.objects) {
			return err
		}
		for _, object := range waiting {
			p.UI.Warn("%s needs a header that is not generated yet, so it is compiled in its turn", sourceOf(object))
		}
		batch.objects = rest
	}
}

// includers lists the unpatched files that directly include a patched kernel header.
func (p *Project) includers(ctx context.Context, patched []string) ([]string, error) {
	var patterns []string
	for _, file := range patched {
		if strings.HasPrefix(file, "paddle/phi/kernels/") && strings.HasSuffix(file, ".h") {
			patterns = append(patterns, "-e", `#include "`+file+`"`)
		}
	}
	if len(patterns) == 0 {
		return nil, nil
	}
	files, err := git.Repo(p.Tree.Source()).FilesWith(ctx, append(patterns, "--", "*.cu", "*.cc")...)
	return slices.DeleteFunc(files, func(file string) bool { return slices.Contains(patched, file) }), err
}

var missingHeader = regexp.MustCompile(`fatal error: '?(paddle/[\w./-]+)'?(?: file not found|: No such file)`)

// waitingForGenerator lists the objects that failed only because a header of Paddle's is not there yet. Some headers
// come from programs that are linked late, and Paddle does not declare every such dependency. A header that Paddle's
// own commit never names is no such header, but a mistake in an edit.
func (p *Project) waitingForGenerator(ctx context.Context, err error, commit string) []string {
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		return nil
	}
	var objects []string
	for _, finding := range failure.Diagnosis.Findings {
		header := missingHeader.FindStringSubmatch(finding.Line)
		if header == nil {
			continue
		}
		if users, _ := git.Repo(p.Tree.Source()).FilesWith(ctx, "-e", header[1], commit, "--", "paddle"); len(users) > 0 {
			objects = append(objects, finding.Steps...)
		}
	}
	return objects
}
