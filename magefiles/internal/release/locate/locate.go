package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/repository"
	"github.com/cli/go-gh/v2/pkg/ssh"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/sys/git"
)

// Repo is a repository on github.com or another GitHub host.
type Repo repository.Repository

// String is the repository as gh's --repo and RELEASE_REPO take it.
func (r Repo) String() string {
	return strings.TrimPrefix(r.Host+"/", "github.com/") + r.Owner + "/" + r.Name
}

// ErrNoRepo is returned by FindRepo when nothing names a repository.
var ErrNoRepo = errors.New("no git remote of this folder is a GitHub repository. Set RELEASE_REPO=OWNER/NAME in local.env")

// FindRepo is RELEASE_REPO, or else the checkout's remote: origin, or failing that the first on GitHub.
func FindRepo(ctx context.Context, settings config.Settings) (Repo, error) {
	if settings.ReleaseRepo != "" {
		repo, ok := parseRepo(settings.ReleaseRepo)
		if !ok {
			// The value is left out, since it may be a URL with a token in it.
			return repo, fmt.Errorf("RELEASE_REPO in %s is not a repository. Write it as OWNER/NAME, HOST/OWNER/NAME or its URL",
				settings.Where("RELEASE_REPO"))
		}
		return repo, nil
	}
	checkout := git.Repo(settings.Root)
	// A tarball unpacked inside some other project must not borrow that project's remote.
	if !checkout.IsCheckout(ctx) {
		return Repo{}, ErrNoRepo
	}
	remotes, err := checkout.Output(ctx, "remote")
	if err != nil {
		return Repo{}, err
	}
	for _, name := range slices.Insert(strings.Fields(remotes), 0, "origin") {
		// `git remote get-url` would give the user's mirror, which has no releases.
		address, _ := checkout.Output(ctx, "config", "--get", "remote."+name+".url")
		if repo, ok := parseRepo(address); ok && strings.Contains(address, ":") {
			return repo, nil
		}
	}
	return Repo{}, ErrNoRepo
}

var repoForm = regexp.MustCompile(`^[a-z0-9][\w.-]*(:\d+)?/\w[\w-]*/\.?\w[\w.-]*$`)

func parseRepo(text string) (Repo, bool) {
	text = strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(text), "/"), ".git")
	repo, err := repository.Parse(text)
	if err != nil {
		return Repo{}, false
	}
	if strings.HasPrefix(text, "git@") || strings.HasPrefix(text, "ssh:") {
		repo.Host = ssh.NewTranslator().Translate(&url.URL{Scheme: "ssh", Host: repo.Host}).Hostname() // an alias in ~/.ssh/config
	}
	repo.Host = strings.ToLower(repo.Host)
	return Repo(repo), repoForm.MatchString(repo.Host + "/" + repo.Owner + "/" + repo.Name)
}
