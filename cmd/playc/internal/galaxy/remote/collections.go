package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"time"

	"playc/builtins/wait"
)

// Release is one version of a collection on a server.
type Release struct {
	DownloadURL string `json:"download_url"`
	Artifact    struct{ SHA256 string }
	Metadata    struct{ Dependencies map[string]string }
}

func versionsPath(collection string) string {
	return "collections/" + strings.Replace(collection, ".", "/", 1) + "/versions/"
}

// Versions lists the versions of NAMESPACE.NAME. There are none if the server lacks the collection.
func (s *Server) Versions(ctx context.Context, collection string) ([]string, error) {
	releases, err := list[struct{ Version string }](ctx, s, "v3", versionsPath(collection)+"?limit=100")
	if isNotFound(err) && s.versions != nil {
		return nil, nil
	}
	versions := make([]string, len(releases))
	for i, release := range releases {
		versions[i] = release.Version
	}
	return versions, err
}

// Release describes one version.
func (s *Server) Release(ctx context.Context, collection, version string) (*Release, error) {
	release := &Release{}
	err := s.get(ctx, "v3", versionsPath(collection)+url.PathEscape(version)+"/", release)
	if err == nil {
		release.DownloadURL, err = s.resolve(release.DownloadURL)
	}
	return release, err
}

// Fetch downloads a release into dir, and checks it against its announced checksum.
func (s *Server) Fetch(ctx context.Context, release *Release, dir string) (string, error) {
	authorization, err := s.authorization(ctx, release.DownloadURL)
	if err != nil {
		return "", err
	}
	r := request{url: release.DownloadURL, authorization: authorization}
	path, err := s.download(ctx, r, dir, release.Artifact.SHA256)
	downgrades := strings.HasPrefix(strings.ToLower(s.URL), "https:") && !strings.HasPrefix(r.url, "https:")
	if authorization != "" || downgrades || !hasStatus(err, http.StatusUnauthorized) {
		return path, err
	}
	if r.authorization, err = s.credentials(ctx); err != nil {
		return "", err
	}
	return s.download(ctx, r, dir, release.Artifact.SHA256)
}

// Publish uploads a built collection, and returns the address of the server's task that imports it.
func (s *Server) Publish(ctx context.Context, fileName string, archive []byte) (string, error) {
	address, err := s.endpoint(ctx, "v3", "artifacts/collections/")
	if err != nil {
		return "", err
	}
	var body strings.Builder
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", fileName)
	if err != nil {
		return "", err
	}
	_, err = part.Write(archive)
	if err := errors.Join(err, form.WriteField("sha256", fmt.Sprintf("%x", sha256.Sum256(archive))), form.Close()); err != nil {
		return "", err
	}
	var answer struct{ Task string }
	if err := s.call(ctx, request{url: address, contentType: form.FormDataContentType(), body: body.String()}, &answer); err != nil {
		return "", err
	}
	return s.resolve(answer.Task)
}

// AwaitImport asks about a task until it has finished, with a pause that grows by factor.
func (s *Server) AwaitImport(ctx context.Context, task string, pause time.Duration, factor float64) error {
	for ; ; pause = min(30*time.Second, time.Duration(float64(pause)*factor)) {
		var status struct {
			State    string
			Finished string `json:"finished_at"`
			Error    struct{ Code, Description string }
		}
		switch err := s.call(ctx, request{url: task}, &status); {
		case err != nil && !isNotFound(err):
			return err
		case status.State == "failed":
			return fmt.Errorf("the Galaxy import process failed: %s (Code: %s)", status.Error.Description, cmp.Or(status.Error.Code, "UNKNOWN"))
		case status.Finished != "":
			return nil
		}
		if err := wait.For(ctx, pause); err != nil {
			return fmt.Errorf("the import at %s has not finished: %w", Redacted(task), err)
		}
	}
}
