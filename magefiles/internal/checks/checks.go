// Package checks is what `mage test` runs: the linters, then the tests.
package checks

import (
	"context"
	"strings"

	"model-paddle/magefiles/internal/run"
	"model-paddle/magefiles/internal/ui"
)

// Suite is the checks of one checkout.
type Suite struct {
	Root, Fixtures string
	UI             *ui.Printer
}

// Lint runs every linter, although one fails, and returns the names of those that did.
func (s Suite) Lint(ctx context.Context) (failed []string) {
	for _, line := range []string{
		"golangci-lint fmt --diff", // gofmt, which by itself never fails
		"go vet ./...",
		"golangci-lint run --allow-parallel-runners",
		"go mod tidy -diff",
		// There the targets only have to say that they need Linux.
		"env GOOS=windows go build ./...",
		"env GOOS=darwin go build ./...",
		"ruff check",
		"ruff format --check",
		"mypy",
		"actionlint",
	} {
		if s.run(ctx, strings.Fields(line)...) != nil {
			failed = append(failed, line)
		}
	}
	return failed
}

// Test runs the tests of the packages that match a pattern, and lists any that skipped.
func (s Suite) Test(ctx context.Context, packages string) error {
	return s.run(ctx, "gotestsum", "--format", "pkgname", "--", "-count=1", "-timeout=40m", packages)
}

func (s Suite) run(ctx context.Context, command ...string) error {
	s.UI.Step("%s", strings.Join(command, " "))
	return run.Cmd{
		Name: command[0], Args: command[1:], Dir: s.Root, Stdout: s.UI.W, Stderr: s.UI.W,
		Env: run.Environ().With("MODEL_PADDLE_FIXTURES", s.Fixtures).Prepend("PATH", tools(s.Fixtures)),
	}.Run(ctx)
}
