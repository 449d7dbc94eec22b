package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/module"
)

// Ref names an image: by its id, or by a repository with a tag or digest.
type Ref struct{ Name, Tag string }

// ParseRef splits a name. One without a tag or digest gets tag.
func ParseRef(name, tag string) Ref {
	if ref := (Ref{Name: name}); ref.IsID() {
		return ref
	}
	i := strings.LastIndexByte(name, '@')
	if i < 0 {
		if i = strings.LastIndexAny(name, ":/"); i < 0 || name[i] == '/' {
			return Ref{name, tag}
		}
	}
	return Ref{name[:i], cmp.Or(name[i+1:], tag)}
}

// IsID reports whether the name is an image's id.
func (r Ref) IsID() bool {
	digits, ok := strings.CutPrefix(r.Name, "sha256:")
	return ok && len(digits) == 64 && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}

// String is how messages name the image, which is with a colon even before a digest.
func (r Ref) String() string {
	if r.Tag == "" {
		return r.Name
	}
	return r.Name + ":" + r.Tag
}

// Spelt is how the engine names the image.
func (r Ref) Spelt() string {
	if strings.Contains(r.Tag, ":") {
		return r.Name + "@" + r.Tag
	}
	return r.String()
}

// Registry splits the name into the registry's host and the rest.
func (r Ref) Registry() (host, rest string) {
	host, rest, found := strings.Cut(r.Name, "/")
	if !found || !strings.ContainsAny(host, ".:") && host != "localhost" {
		return hub, r.Name
	}
	return registryHost(host), rest
}

// spellings are the names under which an engine may list the repository.
func (r Ref) spellings() []string {
	host, rest := r.Registry()
	if host != hub {
		return []string{r.Name}
	}
	return []string{r.Name, rest, strings.TrimPrefix(rest, "library/"), hub + "/" + rest, hub + "/library/" + rest}
}

func (r Ref) names(image value.Value) bool {
	known := append(Texts(image, "RepoTags"), Texts(image, "RepoDigests")...)
	return slices.ContainsFunc(r.spellings(), func(name string) bool { return slices.Contains(known, Ref{name, r.Tag}.Spelt()) })
}

// ValidTag reports whether text may be a tag.
func ValidTag(text string) bool {
	return text != "" && len(text) <= 128 && text[0] != '.' && text[0] != '-' && !strings.ContainsFunc(text, func(r rune) bool { return !isWord(r) && r != '.' })
}

func isWord(r rune) bool {
	return r == '_' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// Image describes an image that the engine has, or gives nil.
func (e *Engine) Image(ref Ref) *value.Dict {
	if ref.Name == "" {
		return nil
	} else if strings.Contains(ref.Name, "://") {
		e.Must(fmt.Errorf("Repository name cannot contain a scheme (%s)", ref.Name))
	}
	if ref.Tag != "" || ref.IsID() {
		// Asking by name spares the engine from adding up the sizes of all that it has.
		image, err := e.Inspect("/images/" + ref.Spelt() + "/json")
		if ref.IsID() {
			e.Checked(err, "Error inspecting image ID %s - ", ref)
		}
		if err == nil && (image == nil || ref.IsID() || ref.names(image)) {
			return image
		}
	}
	for _, name := range ref.spellings() {
		listed, err := e.Get("/images/json", "filters", Filters(module.Fields("reference", name)))
		e.Checked(err, "Error searching for image %s - ", name)
		found := slices.DeleteFunc(Items(listed), func(image value.Value) bool { return ref.Tag != "" && !ref.names(image) })
		if len(found) > 1 && ref.Tag == "" {
			e.Failf("Daemon returned more than one result for %s:", ref.Name)
		} else if len(found) > 0 {
			return e.Image(Ref{Name: Text(found[0], "Id")})
		}
	}
	return nil
}

// Progress is one message of a pull, push, build or load.
type Progress struct {
	Stream, Status, Error string
	ErrorDetail           struct {
		Code    *int
		Message string
	}
}

// Failed reports whether the message ends the work.
func (p *Progress) Failed() bool { return p.Error != "" || p.ErrorDetail.Message != "" }

// Code is the number of the failure, as messages show it.
func (p *Progress) Code() string {
	if p.ErrorDetail.Code == nil {
		return "None"
	}
	return fmt.Sprint(*p.ErrorDetail.Code)
}

// Reason is the text of the failure.
func (p *Progress) Reason() string { return cmp.Or(p.ErrorDetail.Message, p.Error) }

// Follow posts a request for work that takes as long as it takes, and passes on each message.
func (e *Engine) Follow(r Request, each func(*Progress)) error {
	r.Method, r.Unlimited = http.MethodPost, true
	return e.Read(r, func(body io.Reader) error {
		for messages := json.NewDecoder(body); ; {
			var message Progress
			if err := messages.Decode(&message); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			each(&message)
		}
	})
}

// Pull fetches an image, and reports whether it differs from old, the one that the engine had.
func (e *Engine) Pull(ref Ref, old *value.Dict, platform value.Value) (image *value.Dict, changed bool) {
	repository := ParseRef(ref.Name, "latest") // a tag before a digest counts for nothing
	header, err := e.RegistryHeader(ref)
	if err == nil {
		query := []any{"tag", cmp.Or(ref.Tag, repository.Tag), "fromImage", repository.Name, "platform", platform}
		err = e.Follow(Request{Path: "/images/create", Query: query, Header: header}, func(p *Progress) {
			if p.Failed() {
				e.Failf("Error pulling %s - code: %s message: %s", ref.Name, p.Code(), p.Reason())
			}
		})
	}
	e.Checked(err, "Error pulling image %s - ", ref)
	image = e.Image(ref)
	lasting := func(d *value.Dict) *value.Dict {
		return module.Add(value.NewDict(d.Len()).Update(d), "Metadata", nil, "Identity", nil)
	}
	return image, !value.Equal(lasting(old), lasting(image))
}
