package remote

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"
)

const (
	maxAnswer = 64 << 20
	maxPages  = 1000
)

// Server is a Galaxy server. Its credentials go to its own scheme, host and port, and to a download address of its choice that asks for them.
type Server struct {
	*Client
	Name, URL              string
	Username, Password     string
	Token                  string
	AuthURL                string // exchanges Token, or ClientSecret, for an access token
	ClientID, ClientSecret string

	root     string
	versions map[string]string
	access   string
	expires  time.Time
}

func (s *Server) String() string { return Redacted(s.URL) }

func (s *Server) authorization(ctx context.Context, address string) (string, error) {
	own, _ := url.Parse(s.URL)
	if target, err := url.Parse(address); err != nil || own == nil || target.Scheme != own.Scheme || target.Host != own.Host {
		return "", nil //nolint:nilerr // the request itself reports a bad address
	}
	return s.credentials(ctx)
}

func (s *Server) credentials(ctx context.Context) (string, error) {
	switch {
	case s.Username != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(s.Username+":"+s.Password)), nil
	case s.AuthURL == "" && s.Token == "":
		return "", nil
	case s.AuthURL == "":
		return "Token " + s.Token, nil
	case time.Now().Before(s.expires):
		return s.access, nil
	}
	form := url.Values{"client_id": {cmp.Or(s.ClientID, "cloud-services")}, "grant_type": {"refresh_token"}, "refresh_token": {s.Token}}
	if s.ClientSecret != "" {
		form = url.Values{"client_id": form["client_id"], "grant_type": {"client_credentials"}, "client_secret": {s.ClientSecret}, "scope": {"api.console"}}
	}
	var granted struct {
		Token   string `json:"access_token"`
		Type    string `json:"token_type"`
		Seconds int    `json:"expires_in"`
	}
	if err := s.exchange(ctx, request{url: s.AuthURL, contentType: "application/x-www-form-urlencoded", body: form.Encode()}, &granted); err != nil {
		return "", fmt.Errorf("unable to get an access token: %w", err)
	}
	s.access, s.expires = cmp.Or(granted.Type, "Bearer")+" "+granted.Token, time.Now().Add(time.Duration(granted.Seconds)*time.Second/2)
	return s.access, nil
}

func (s *Server) exchange(ctx context.Context, r request, into any) error {
	return s.do(ctx, r, func(body io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(body, maxAnswer))
		if err != nil {
			return err
		}
		if err := json.Unmarshal(data, into); err != nil {
			return fmt.Errorf("%s did not answer as a Galaxy server does: %w", Redacted(r.url), err)
		}
		return nil
	})
}

func (s *Server) call(ctx context.Context, r request, into any) (err error) {
	if r.authorization, err = s.authorization(ctx, r.url); err != nil {
		return err
	}
	return s.exchange(ctx, r, into)
}

// discover finds the API, which is at the server's URL or at api/ below it.
func (s *Server) discover(ctx context.Context) error {
	base := strings.TrimRight(s.URL, "/")
	roots := []string{base + "/", base + "/api/"}
	if strings.HasSuffix(base, "/api") {
		roots = roots[:1]
	}
	var failure error
	for _, root := range roots {
		var answer struct {
			Versions map[string]string `json:"available_versions"`
		}
		err := s.call(ctx, request{url: root}, &answer)
		if err == nil && answer.Versions != nil {
			s.root, s.versions = root, answer.Versions
			return nil
		} else if failure == nil || !isNotFound(err) {
			failure = cmp.Or(err, errors.New("it names no available_versions"))
		}
	}
	return fmt.Errorf("cannot find the API of the Galaxy server %s: %w", s.Name, failure)
}

// ErrNoAPI says that a server has no API for roles, or none for collections.
var ErrNoAPI = errors.New("the server lacks the API")

func (s *Server) endpoint(ctx context.Context, version, path string) (string, error) {
	if s.versions == nil {
		if err := s.discover(ctx); err != nil {
			return "", err
		}
	}
	prefix, ok := s.versions[version]
	if !ok {
		return "", fmt.Errorf("%s: %w %s", s, ErrNoAPI, version)
	}
	return s.root + strings.Trim(prefix, "/") + "/" + path, nil
}

func (s *Server) get(ctx context.Context, version, path string, into any) error {
	address, err := s.endpoint(ctx, version, path)
	if err != nil {
		return err
	}
	return s.call(ctx, request{url: address}, into)
}

// resolve makes a link in one of the server's answers absolute. A server cannot point at a local file.
func (s *Server) resolve(link string) (string, error) {
	base, err := url.Parse(s.root)
	if err == nil {
		base, err = base.Parse(link)
	}
	if err != nil || base.Scheme != "http" && base.Scheme != "https" {
		return "", fmt.Errorf("%s gave the invalid link %q", s, link)
	}
	return base.String(), nil
}

// list gathers the items of every page.
func list[T any](ctx context.Context, s *Server, version, path string) (items []T, err error) {
	address, err := s.endpoint(ctx, version, path)
	for pages := 0; err == nil; pages++ {
		var page struct {
			Data, Results []T
			Next          string
			NextLink      string `json:"next_link"`
			Links         struct{ Next string }
		}
		if pages == maxPages {
			return nil, fmt.Errorf("%s gave more than %d pages for %s", s, maxPages, path)
		} else if err := s.call(ctx, request{url: address}, &page); err != nil {
			return nil, err
		}
		items = append(append(items, page.Data...), page.Results...)
		next := cmp.Or(page.Links.Next, page.NextLink, page.Next)
		if next == "" {
			return items, nil
		}
		address, err = s.resolve(next)
	}
	return nil, err
}
