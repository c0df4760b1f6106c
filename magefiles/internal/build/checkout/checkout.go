package recipe

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"

	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/store"
)

// checkout is the git work tree that the recipe is applied to.
type checkout struct {
	git.Repo
	gitDir, head string
	ledger       ledger
}

// ledger tells our commits from the user's. It lives in the checkout's git folder.
type ledger struct {
	SchemaVersion int `json:"schema_version"`
	// Bases and Tips are the first parent and the last commit of every recipe ever applied here.
	Bases []string `json:"bases"`
	Tips  []string `json:"tips"`
	// Moving is set while the files change, so that a killed run can be undone.
	Moving *move `json:"moving,omitempty"`
}

func openCheckout(ctx context.Context, tree string) (*checkout, error) {
	path, err := gitPath(ctx, tree, ledgerFile)
	if err != nil {
		return nil, err
	}
	c := &checkout{Repo: git.Repo(tree), gitDir: filepath.Dir(path)}
	if err := store.ReadJSON(path, &c.ledger); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	c.head, err = c.commitID(ctx, "HEAD")
	return c, err
}

const ledgerFile = "model-paddle-recipe.json"

func (c *checkout) save() error {
	c.ledger.SchemaVersion = store.SchemaVersion
	return store.WriteJSON(filepath.Join(c.gitDir, ledgerFile), c.ledger)
}

func (c *checkout) commitID(ctx context.Context, name string) (string, error) {
	return c.Output(ctx, "rev-parse", "--verify", "--end-of-options", name+"^{commit}")
}

// holds reports whether HEAD is commit or descends from it.
func (c *checkout) holds(ctx context.Context, commit string) bool {
	return commit == c.head || c.Run(ctx, "merge-base", "--is-ancestor", commit, c.head) == nil
}

// advise spells a git command for the user to run in this checkout.
func (c *checkout) advise(args string) string {
	return "`git -C " + c.quoted() + " " + args + "`"
}

func (c *checkout) quoted() string { return shellescape.Quote(string(c.Repo)) }

// aside opens a scratch repository whose new objects go to this checkout, and which sees its history.
func (c *checkout) aside(ctx context.Context) (scratch, error) {
	common, err := c.Output(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return scratch{}, err
	}
	repo, err := newScratch("")
	repo.objects = filepath.Join(common, "objects")
	repo.env = repo.env.With("GIT_OBJECT_DIRECTORY", repo.objects, "GIT_SHALLOW_FILE", filepath.Join(common, "shallow"))
	return repo, err
}
