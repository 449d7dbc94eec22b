// Package engine talks to a Docker engine over its HTTP API, and holds what the Docker modules share.
//
// The engine's answers stay values, since results hand them on whole.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/module"
)

// Engine is a connection for one task.
type Engine struct {
	*module.Handle
	// OnFailure has the fields that a failure carries besides its message.
	OnFailure *value.Dict

	transport *http.Transport
	base      url.URL
	shownBase string // how the reference's messages spell base
	version   string
	timeout   time.Duration
	config    *Config
	info      *value.Dict
}

// Request is one call of the API. Any method but GET counts as a change to the host, unless it is Harmless.
type Request struct {
	Method, Path string
	Query        []any       // names and values in turn; None is left out
	JSON         *value.Dict // the body; None members are left out
	Body         io.Reader
	Header       map[string]string
	Harmless     bool
	Longer       time.Duration // is added to the task's timeout
	Unlimited    bool          // the timeout does not apply
	Silence      time.Duration // if set, how long the answer may pause
}

// Error is an answer with a status that is not success.
type Error struct {
	Status           int
	URL, Explanation string
}

func (e *Error) Error() string {
	side := "Client"
	if e.Status >= http.StatusInternalServerError {
		side = "Server"
	}
	text := fmt.Sprintf("%d %s Error for %s: %s", e.Status, side, e.URL, http.StatusText(e.Status))
	if e.Explanation != "" {
		text += ` ("` + e.Explanation + `")`
	}
	return text
}

// Status is the HTTP status behind an error, or 0.
func Status(err error) int {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status
	}
	return 0
}

// Missing reports whether the engine has said that there is no such thing.
func Missing(err error) bool { return Status(err) == http.StatusNotFound }

// Close ends the connection.
func (e *Engine) Close() { e.transport.CloseIdleConnections() }

// Failf ends the module with a failure.
func (e *Engine) Failf(format string, args ...any) {
	e.FailWith(e.OnFailure, fmt.Sprintf(format, args...))
}

// Checked fails the module if there is an error, whose text then follows the formatted one.
func (e *Engine) Checked(err error, format string, args ...any) {
	if err != nil {
		e.Failf("%s%s", fmt.Sprintf(format, args...), module.ErrorText(err))
	}
}

// Must fails the module over an error that it has nothing to add to.
func (e *Engine) Must(err error) { e.Checked(err, "An unexpected Docker error occurred: ") }

// Get returns a document.
func (e *Engine) Get(path string, query ...any) (value.Value, error) {
	return e.Do(Request{Method: http.MethodGet, Path: path, Query: query})
}

// Inspect returns the description of one thing, or nil if there is no such thing.
func (e *Engine) Inspect(path string) (*value.Dict, error) {
	found, err := e.Get(path)
	if Missing(err) {
		return nil, nil
	}
	return Dict(found), err
}

// Post makes a change.
func (e *Engine) Post(path string, body *value.Dict, query ...any) (value.Value, error) {
	return e.Do(Request{Method: http.MethodPost, Path: path, JSON: body, Query: query})
}

// Delete removes something.
func (e *Engine) Delete(path string, query ...any) (value.Value, error) {
	return e.Do(Request{Method: http.MethodDelete, Path: path, Query: query})
}

// Do returns the JSON of an answer, or None if it is empty.
func (e *Engine) Do(r Request) (answer value.Value, err error) {
	answer = value.None
	err = e.Read(r, func(body io.Reader) error {
		text, err := module.ReadAll(body)
		if err == nil && len(text) > 0 {
			answer, err = pyjson.Decode(string(text))
		}
		return err
	})
	return answer, err
}

// Read gives the body of a successful answer to use.
func (e *Engine) Read(r Request, use func(body io.Reader) error) error {
	return e.exchange(r, func(response *http.Response) error {
		if r.Silence > 0 {
			return use(impatient{response.Body, r.Silence})
		}
		return use(response.Body)
	})
}

// impatient closes a stream that pauses for too long.
type impatient struct {
	stream io.ReadCloser
	limit  time.Duration
}

func (i impatient) Read(buffer []byte) (int, error) {
	alarm := time.AfterFunc(i.limit, func() { _ = i.stream.Close() })
	n, err := i.stream.Read(buffer)
	if !alarm.Stop() {
		err = timedOut(i.limit)
	}
	return n, err
}

func timedOut(limit time.Duration) error {
	return fmt.Errorf("Read timed out. (read timeout=%g)", limit.Seconds())
}

func (e *Engine) exchange(r Request, use func(*http.Response) error) error {
	if r.Method != http.MethodGet && !r.Harmless {
		e.WillChange("the Docker engine")
	}
	ctx := e.Context()
	if !r.Unlimited && e.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, e.timeout+r.Longer)
		defer cancel()
	}
	request, err := e.prepare(ctx, r)
	if err != nil {
		return err
	}
	response, err := e.transport.RoundTrip(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return timedOut(e.timeout + r.Longer)
	} else if err != nil {
		return fmt.Errorf("Connection aborted: %v", err) // its number alone would not name the socket
	}
	defer response.Body.Close()
	// A connection that was taken over for a command's streams no longer follows the context.
	defer context.AfterFunc(ctx, func() { _ = response.Body.Close() })()
	if response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusNotModified {
		return use(response)
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	refusal := &Error{response.StatusCode, e.shownBase + request.URL.RequestURI(), strings.TrimSpace(string(text))}
	if r.Body != nil { // a build's arguments may be secret
		refusal.URL, _, _ = strings.Cut(refusal.URL, "?")
	}
	if answer, err := pyjson.Decode(refusal.Explanation); err == nil {
		refusal.Explanation = Text(answer, "message")
	}
	return refusal
}

func (e *Engine) prepare(ctx context.Context, r Request) (*http.Request, error) {
	address := e.base
	if e.version != "" {
		address.Path += "/v" + e.version
	}
	address.Path += r.Path
	var query []string
	for i := 0; i < len(r.Query); i += 2 {
		if v := module.Value(r.Query[i+1]); v != value.None {
			query = append(query, fmt.Sprint(r.Query[i], "=", url.QueryEscape(value.Text(v))))
		}
	}
	address.RawQuery = strings.Join(query, "&")
	if r.JSON != nil {
		text, err := pyjson.Encode(WithoutNone(r.JSON), pyjson.Options{})
		if err != nil {
			return nil, err
		}
		r.Body = strings.NewReader(text)
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, address.String(), r.Body)
	if err != nil {
		return nil, err
	}
	if r.JSON != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, text := range Dict(e.config.content, "HttpHeaders").All() {
		request.Header.Set(name, value.Text(text))
	}
	for name, text := range r.Header {
		request.Header.Set(name, text)
	}
	return request, nil
}

// AtLeast reports whether the API in use is that of a version, or a later one.
func (e *Engine) AtLeast(version string) bool { return !Older(e.version, version) }

// Needs fails the module if an option is used that the API does not have.
func (e *Engine) Needs(version, option string, used bool) {
	if used && !e.AtLeast(version) {
		e.Failf("Docker API version is %s. Minimum version required is %s to set %s option.", e.version, version, option)
	}
}

// Uncompared is Needs for an option of later engines than playc was compared with. It is handed over on those.
func (e *Engine) Uncompared(version, option string, used bool) {
	if e.Needs(version, option, used); used {
		e.Refuse(option)
	}
}

// Older compares the numbers of two versions, such as 1.41 or 2.29.1-desktop.1.
func Older(version, than string) bool {
	number := func(text string) (int, string) {
		part, rest, _ := strings.Cut(text, ".")
		n, _ := strconv.Atoi(part[:len(part)-len(strings.TrimLeft(part, "0123456789"))])
		return n, rest
	}
	for than != "" {
		var a, b int
		a, version = number(version)
		if b, than = number(than); a != b {
			return a < b
		}
	}
	return false
}

// Info describes the engine and its host.
func (e *Engine) Info() *value.Dict {
	if e.info == nil {
		info, err := e.Get("/info")
		e.Checked(err, "Error inspecting docker host: ")
		e.info = Dict(info)
	}
	return e.info
}

// PassWarnings repeats those of an answer.
func (e *Engine) PassWarnings(answer value.Value) {
	for _, warning := range append(Texts(answer, "Warnings"), Text(answer, "Warning")) {
		if warning != "" {
			e.Warn("Docker warning: " + warning)
		}
	}
}
