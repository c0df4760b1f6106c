package release

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/release/github"
	"model-paddle/magefiles/internal/sys/ui"
)

// syncOneAsset removes one wrong asset of a draft, or sends one missing file. When it finds nothing to
// change, every file is there with the right digest.
func (p *publisher) syncOneAsset(ctx context.Context, draft github.Release) (changed bool, err error) {
	missing := slices.Clone(p.files)
	var extra []string
	for _, asset := range draft.Assets {
		i := slices.IndexFunc(missing, func(f file) bool { return f.name == asset.Name })
		right := false
		if i >= 0 {
			if right, err = p.matches(ctx, asset, missing[i]); err != nil {
				return false, err
			}
		}
		switch {
		case right:
			missing = slices.Delete(missing, i, i+1)
		// Half-made, or of an earlier build.
		case i >= 0 || asset.Name == verdictFile || strings.HasSuffix(asset.Name, ".whl"):
			return true, p.client.DeleteAsset(ctx, asset.ID)
		default:
			extra = append(extra, asset.Name)
		}
	}
	if len(missing) > 0 {
		return true, p.upload(ctx, draft, missing[0])
	}
	if len(extra) > 0 {
		p.client.UI.Warn("somebody added %q to the draft. That stays, and is not in %s", extra, sumsFile)
	}
	return false, nil
}

// matches reports whether an asset has a file's bytes.
func (p *publisher) matches(ctx context.Context, asset github.Asset, f file) (bool, error) {
	if !asset.Complete() || asset.Size != f.size {
		return false, nil
	}
	if p.sums[asset.ID] == "" {
		sum, err := p.client.Hash(ctx, asset)
		if err != nil {
			return false, err
		}
		p.sums[asset.ID] = sum
	}
	return p.sums[asset.ID] == f.sha256, nil
}

func (p *publisher) upload(ctx context.Context, draft github.Release, f file) error {
	// Removing a bad asset is a step that succeeds, so Retry's own count would never run out.
	p.uploads[f.name]++
	if p.uploads[f.name] > github.Attempts {
		return fmt.Errorf("%s did not arrive whole in %d tries, so the release stays a draft. "+
			"Check the network, then run the same command again: it resumes", f.name, github.Attempts)
	}
	content, err := f.open()
	if err != nil {
		return err
	}
	defer content.Close()
	bar := p.client.UI.Bar(f.name, f.size, ui.Bytes)
	defer bar.Close()
	asset, err := p.client.Upload(ctx, draft, f.name, io.TeeReader(content, bar), f.size)
	if err == nil && asset.Name != f.name {
		return fmt.Errorf("GitHub renamed %s to %q, which pip and %s would not accept. The release stays a draft: "+
			"build a wheel whose version has only letters, digits and dots", f.name, asset.Name, sumsFile)
	}
	return err
}
