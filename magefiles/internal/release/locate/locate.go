// Package locate finds the GitHub repository that holds this project's releases, and the user's login for it.
package locate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/auth"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/release/github"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/ui"
)

// ErrNoRepo is returned by Repo when nothing names a repository.
var ErrNoRepo = errors.New("no git remote of this folder is a GitHub repository. " +
	"Set RELEASE_REPO=OWNER/NAME in local.env")

// Repo is RELEASE_REPO, or else the checkout's remote: origin, or failing that the first on GitHub.
func Repo(ctx context.Context, settings config.Settings) (github.Repo, error) {
	if settings.ReleaseRepo != "" {
		repo, ok := github.ParseRepo(settings.ReleaseRepo)
		if !ok {
			// The value is left out, since it may be a URL with a token in it.
			return repo, fmt.Errorf("RELEASE_REPO in %s is not a repository. "+
				"Write it as OWNER/NAME, HOST/OWNER/NAME or its URL",
				settings.Where("RELEASE_REPO"))
		}
		return repo, nil
	}
	checkout := git.Repo(settings.Root)
	// A tarball unpacked inside some other project must not borrow that project's remote.
	if !checkout.IsCheckout(ctx) {
		return github.Repo{}, ErrNoRepo
	}
	remotes, err := checkout.Output(ctx, "remote")
	if err != nil {
		return github.Repo{}, err
	}
	for _, name := range slices.Insert(strings.Fields(remotes), 0, "origin") {
		// `git remote get-url` would give the user's mirror, which has no releases.
		address, _ := checkout.Output(ctx, "config", "--get", "remote."+name+".url")
		if repo, ok := github.ParseRepo(address); ok && strings.Contains(address, ":") {
			return repo, nil
		}
	}
	return github.Repo{}, ErrNoRepo
}

// GitHub finds the project's repository, and gh's login for it: in the environment, gh's files or its keyring.
func GitHub(ctx context.Context, settings config.Settings, out *ui.Printer) (github.Options, error) {
	repo, err := Repo(ctx, settings)
	if err != nil {
		return github.Options{UI: out}, err
	}
	token, _ := auth.TokenForHost(repo.Host)
	return github.Options{Repo: repo, Token: strings.TrimSpace(token), UI: out}, nil
}
