package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
)

// Role is what a server knows of a role.
type Role struct {
	ID           json.Number `json:"id"`
	Name         string      `json:"name"`
	Username     string      `json:"username"`
	Description  string      `json:"description"`
	GitHubUser   string      `json:"github_user"`
	GitHubRepo   string      `json:"github_repo"`
	GitHubBranch string      `json:"github_branch"`
}

// RoleVersion is one release of a role.
type RoleVersion struct {
	Name        string `json:"name"`
	DownloadURL string `json:"download_url"`
}

// FindRole returns nil if the server has no such role.
func (s *Server) FindRole(ctx context.Context, owner, name string) (*Role, error) {
	var answer struct{ Results []*Role }
	err := s.get(ctx, "v1", "roles/?"+url.Values{"owner__username": {owner}, "name": {name}}.Encode(), &answer)
	if err != nil || len(answer.Results) == 0 {
		return nil, err
	}
	return answer.Results[0], nil
}

// RoleVersions lists a role's releases.
func (s *Server) RoleVersions(ctx context.Context, role *Role) ([]RoleVersion, error) {
	return list[RoleVersion](ctx, s, "v1", "roles/"+url.PathEscape(role.ID.String())+"/versions/?page_size=50")
}

// RoleArchive returns the address of a version of a role, among its releases or else in its repository.
func (s *Server) RoleArchive(role *Role, releases []RoleVersion, version string) (string, error) {
	for _, release := range releases {
		if release.Name == version && release.DownloadURL != "" {
			return s.resolve(release.DownloadURL)
		}
	}
	if role.GitHubUser == "" || role.GitHubRepo == "" {
		return "", fmt.Errorf("%s does not say where version %s can be downloaded", s, version)
	}
	return url.JoinPath("https://github.com", role.GitHubUser, role.GitHubRepo, "archive", version+".tar.gz")
}

// SearchRoles returns the first page of the roles that match a query, and the number of all of them.
func (s *Server) SearchRoles(ctx context.Context, query url.Values) ([]Role, int, error) {
	var answer struct {
		Count   int
		Results []Role
	}
	err := s.get(ctx, "v1", "search/roles/?page_size=1000&"+query.Encode(), &answer)
	return answer.Results, answer.Count, err
}
