package release

import (
	"reflect"
	"regexp"
	"testing"

	"model-paddle/magefiles/internal/release/manifest"
	"model-paddle/magefiles/internal/wheel"
)

// firstTagForm is how an install that knows no variants reads a tag.
var firstTagForm = regexp.MustCompile(`^paddle-v[0-9A-Za-z.]+-rocm\d+\.\d+(?:-gfx[0-9a-f]+(?:(?:-\d)?-generic)?)+` +
	`-py\d{2,}[a-z]*(?:-r(?:[2-9]|[1-9]\d{1,3}))?$`)

func TestAVariantIsNeverReleasedAsTheStandardBuild(t *testing.T) {
	m := newMaintainer(t)
	m.Revision = 5
	m.must(m.release())
	m.Revision = 0
	m.must(m.release())
	differences := []string{"CXXFLAGS=-march=native", "PADDLE_REPO=local"}
	variant := func(id *wheel.Identity) { id.Variant, id.Repository, id.Toolchain = differences, "local", "debian" }
	withIdentity(variant)(m)
	m.must(m.release())
	release, published := m.server.Releases()[0], m.manifest()
	name, ok := manifest.ParseName(release.Tag)
	if !ok || name.Variant == "" || firstTagForm.MatchString(release.Tag) || !firstTagForm.MatchString(tag) || !release.Prerelease {
		t.Errorf("got %+v", release.Fields)
	}
	if !reflect.DeepEqual(published.Variant, differences) || published.Paddle.Repository != "local" ||
		published.Toolchain != "debian" || !published.Verification.Verified {
		t.Errorf("got %+v", published)
	}
	m.notesSay("**A variant.**", "`CXXFLAGS=-march=native`", "| Paddle's repository | `local` |", "| Toolchain | `debian` |")
	m.must(m.release())
	m.Unverified = true
	m.refused("already published as verified")
	m.Unverified = false

	withIdentity(func(id *wheel.Identity) { variant(id); id.HIP = "7.2.1" })(m)
	m.refused("-revision=2")

	// This wheel is from before variants were recorded.
	withIdentity(func(id *wheel.Identity) { id.Groups = []wheel.Group{{Name: "bf16", Status: "applies"}} })(m)
	m.must(m.release())
	m.notesSay("standard build: `PATCHES_ENABLE=bf16`")
}
