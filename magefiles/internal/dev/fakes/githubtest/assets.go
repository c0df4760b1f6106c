package githubtest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"model-paddle/magefiles/internal/release/github"
)

// Asset is one as the server holds it.
type Asset struct {
	ID          int64
	Name, State string
	Size        int64
	SHA256      string
	Content     []byte
}

// Asset is the release's file with this name, or nil.
func (r *Release) Asset(name string) *Asset {
	return first(r.Assets, func(asset *Asset) bool { return asset.Name == name })
}

// attach adds a file to a release. If the body breaks off, it leaves the empty asset that an upload begins with.
func (s *Server) attach(release *Release, name string, body io.Reader) (*Asset, error) {
	s.lastID++
	asset := &Asset{ID: s.lastID, Name: name, State: "starter"}
	release.Assets = append(release.Assets, asset)
	var content bytes.Buffer
	if !s.Discard {
		body = io.TeeReader(body, &content)
	}
	hash := sha256.New()
	size, err := io.Copy(hash, body)
	if err == nil {
		asset.State, asset.Content = "uploaded", content.Bytes()
		asset.Size, asset.SHA256 = size, fmt.Sprintf("%x", hash.Sum(nil))
	}
	return asset, err
}

func (s *Server) findAsset(id string) (*Release, *Asset) {
	for _, release := range s.releases {
		for _, asset := range release.Assets {
			if strconv.FormatInt(asset.ID, 10) == id {
				return release, asset
			}
		}
	}
	return nil, nil
}

func (s *Server) describeAsset(release *Release, asset *Asset) object {
	var digest any
	if asset.SHA256 != "" && !s.NoDigests {
		digest = "sha256:" + asset.SHA256
	}
	return object{
		"id": asset.ID, "name": asset.Name, "state": asset.State, "size": asset.Size, "digest": digest,
		"content_type": "application/octet-stream",
		"url":          fmt.Sprintf("http://%s%s/releases/assets/%d", apiHost, repoPath, asset.ID),
		"browser_download_url": "http://" + Host + "/acme/wheels/releases/download/" + release.Tag + "/" +
			url.PathEscape(asset.Name),
	}
}

func (s *Server) describeAssets(release *Release) []object {
	items := []object{}
	for _, asset := range release.Assets {
		items = append(items, s.describeAsset(release, asset))
	}
	return items
}

var renamed = regexp.MustCompile(`[^\w.+-]+`)

func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	release := s.find(r)
	name := strings.Trim(renamed.ReplaceAllString(r.URL.Query().Get("name"), "."), ".")
	switch {
	case release == nil:
		notFound(w)
	case r.ContentLength <= 0:
		fail(w, http.StatusBadRequest, "Bad Content-Length")
	case r.ContentLength >= github.AssetLimit:
		invalid(w, "ReleaseAsset", "size", "invalid")
	case release.Asset(name) != nil:
		invalid(w, "ReleaseAsset", "name", "already_exists")
	default:
		if asset, err := s.attach(release, name, r.Body); err != nil {
			fail(w, http.StatusBadGateway, "Bad Gateway")
		} else {
			reply(w, http.StatusCreated, s.describeAsset(release, asset))
		}
	}
}

func (s *Server) deleteAsset(w http.ResponseWriter, r *http.Request) {
	release, asset := s.findAsset(r.PathValue("id"))
	if asset == nil {
		notFound(w)
		return
	}
	release.Assets = slices.DeleteFunc(release.Assets, func(other *Asset) bool { return other == asset })
	w.WriteHeader(http.StatusNoContent)
}

func (s *Server) getAsset(w http.ResponseWriter, r *http.Request, id string) {
	switch release, asset := s.findAsset(id); {
	case asset == nil || release.Draft && !signed(r):
		notFound(w)
	case r.Header.Get("Accept") == "application/octet-stream":
		redirect(w, r, asset)
	default:
		reply(w, http.StatusOK, s.describeAsset(release, asset))
	}
}

// browserDownload takes no token, so it has nothing of a private repository.
func (s *Server) browserDownload(w http.ResponseWriter, r *http.Request) {
	release := s.published(r.PathValue("tag"))
	if s.Private || release == nil || release.Asset(r.PathValue("name")) == nil {
		notFound(w)
		return
	}
	redirect(w, r, release.Asset(r.PathValue("name")))
}

func redirect(w http.ResponseWriter, r *http.Request, asset *Asset) {
	http.Redirect(w, r, fmt.Sprintf("http://%s/%d?signature=secret", Storage, asset.ID), http.StatusFound)
}

func (s *Server) content(w http.ResponseWriter, r *http.Request) {
	_, asset := s.findAsset(r.PathValue("id"))
	if asset == nil {
		notFound(w)
		return
	}
	if s.NoRanges {
		r.Header.Del("Range")
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(asset.Content))
}
