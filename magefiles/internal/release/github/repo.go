package github

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/cli/go-gh/v2/pkg/repository"
	"github.com/cli/go-gh/v2/pkg/ssh"
)

// Repo is a repository on github.com or another GitHub host.
type Repo repository.Repository

// String is the repository as gh's --repo and RELEASE_REPO take it.
func (r Repo) String() string {
	return strings.TrimPrefix(r.Host+"/", "github.com/") + r.Owner + "/" + r.Name
}

var repoForm = regexp.MustCompile(`^[a-z0-9][\w.-]*(:\d+)?/\w[\w-]*/\.?\w[\w.-]*$`)

// ParseRepo reads OWNER/NAME, HOST/OWNER/NAME or a URL.
func ParseRepo(text string) (Repo, bool) {
	text = strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(text), "/"), ".git")
	repo, err := repository.Parse(text)
	if err != nil {
		return Repo{}, false
	}
	if strings.HasPrefix(text, "git@") || strings.HasPrefix(text, "ssh:") {
		// The host may be an alias in ~/.ssh/config.
		repo.Host = ssh.NewTranslator().Translate(&url.URL{Scheme: "ssh", Host: repo.Host}).Hostname()
	}
	repo.Host = strings.ToLower(repo.Host)
	return Repo(repo), repoForm.MatchString(repo.Host + "/" + repo.Owner + "/" + repo.Name)
}
