package network

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pystr"
	"playc/modules/argspec"
	"playc/modules/internal/web"
	"playc/modules/module"
)

type uriArgs struct {
	URL             string              `is:"required" doc:"The address: http, https or file."`
	Method          string              `default:"GET" doc:"The HTTP method."`
	Headers         *value.Dict         `default:"{}" doc:"Headers to send."`
	Body            value.Value         `doc:"The content to send."`
	BodyFormat      string              `default:"raw" choices:"form-urlencoded|json|raw|form-multipart" doc:"How to encode 'body'."`
	Src             string              `type:"path" doc:"A file to send, in place of 'body'."`
	RemoteSrc       bool                `default:"false" is:"relayed" doc:"The files to send are on the host."`
	StatusCode      []int               `default:"[200]" doc:"The statuses that count as success."`
	ReturnContent   bool                `default:"false" doc:"Put the answer in 'content'."`
	Dest            string              `type:"path" doc:"A file or folder to save the answer in."`
	Force           bool                `default:"false" doc:"Ask for a fresh answer, past any cache."`
	FollowRedirects string              `default:"safe" choices:"all|no|none|safe|urllib2|yes" doc:"Which redirects to follow. 'safe' is those of GET and HEAD."`
	Creates         argspec.Opt[string] `type:"path" doc:"Do nothing if this path exists."`
	Removes         argspec.Opt[string] `type:"path" doc:"Do nothing unless this path exists."`
	Timeout         int                 `default:"30" doc:"Seconds to wait when nothing moves."`
	UnixSocket      string              `type:"path" doc:"Connect through this socket."`
	CAPath          string              `type:"path" doc:"A PEM file of the only authorities to trust."`
	URLUsername     string              `aliases:"user" doc:"The user for Basic or Digest authentication."`
	clientArgs
}

var uri = module.Spec{
	Name:  "ansible.builtin.uri",
	Doc:   "Sends one HTTP request from the host. Each header of the answer becomes a field of the result.",
	Files: true, TestedAgainst: "Python's http.server",
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"body", "src"}}},
	Result: &ir.Record{Name: "uri", Open: true, Fields: []ir.Field{
		{Name: "status", Type: ir.Int}, {Name: "url", Type: ir.Str}, {Name: "msg", Type: ir.Str}, {Name: "redirected", Type: ir.Bool},
		{Name: "elapsed", Type: ir.Int}, {Name: "content", Type: ir.Str}, {Name: "json"}, {Name: "cookies", Type: ir.Dict},
		{Name: "cookies_string", Type: ir.Str}, {Name: "path", Type: ir.Str},
	}},
	Main: module.Func[uriArgs](runURI),
}

func runURI(h *module.Handle, args *uriArgs) *value.Dict {
	o := askIfNewer(h, args.with(args.URLUsername, args.Headers, args.Timeout), args.Dest, args.Force)
	o.Method, o.UnixSocket, o.CAFile = strings.ToUpper(args.Method), args.UnixSocket, args.CAPath
	if o.Method == "" || strings.Trim(o.Method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		h.Fail("Parameter 'method' needs to be a single word in uppercase, like GET or POST.")
	}
	o.Redirects = map[string]string{"all": "all", "yes": "all", "no": "none", "none": "none", "safe": "safe"}[args.FollowRedirects]
	if creates := args.Creates.V; args.Creates.Given && h.Exists(creates) {
		return module.Fields("stdout", "skipped, since '"+creates+"' exists", "changed", false)
	}
	if removes := args.Removes.V; args.Removes.Given && !h.Exists(removes) {
		return module.Fields("stdout", "skipped, since '"+removes+"' does not exist", "changed", false)
	}
	h.NoProbe()
	setBody(h, args, &o)
	address, start, status := args.URL, time.Now(), -1
	result := module.Fields("redirected", false, "url", address, "status", status)
	response, err := open(h, address, o)
	if err == nil {
		defer response.Body.Close()
		status = response.Status
		describeAnswer(result, response, address)
	} else {
		module.Add(result, "msg", err.Error())
	}
	module.Add(result, "elapsed", secondsSince(start), "changed", false)
	expected, content := slices.Contains(args.StatusCode, status), ""
	if err == nil {
		content = receive(h, args, response, result, expected)
	}
	if args.ReturnContent {
		result = module.Fields("content", content).Update(result)
	}
	if !expected {
		h.FailWith(result, fmt.Sprintf("Status code was %d and not %s: %s", status, value.Repr(module.Value(args.StatusCode)), value.Text(result.At("msg"))))
	}
	return result
}

func describeAnswer(result *value.Dict, r *web.Response, address string) {
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		// A server must not be able to pass for the module, by setting facts or the task's outcome.
		switch key := strings.ReplaceAll(strings.ToLower(name), "-", "_"); {
		case strings.HasPrefix(key, "ansible_"), strings.HasPrefix(key, "_ansible"):
		case slices.Contains([]string{"failed", "skipped", "unreachable", "url", "path", "dest", "invocation", "warnings", "results", "rc"}, key):
		default:
			module.Add(result, key, strings.Join(r.Header[name], ", "))
		}
	}
	if result.Has("location") {
		module.Add(result, "location", web.Resolve(address, r.Header.Get("Location")))
	}
	if module.Add(result, "status", r.Status, "msg", r.Message()); !r.OK() {
		return
	}
	cookies := module.Fields()
	var pairs []string
	for _, cookie := range r.Cookies {
		if module.Add(cookies, cookie.Name, cookie.Value); cookie.Bare {
			cookies.Set(cookie.Name, value.None)
		}
		pairs = append(pairs, cookie.Name+"="+value.Text(cookies.At(cookie.Name)))
	}
	module.Add(result, "cookies_string", strings.Join(pairs, "; "), "cookies", cookies)
	if r.Redirected {
		module.Add(result, "redirected", true, "url", r.URL)
	}
}

// receive saves the answer if there is a dest, and returns it as text if anything wants that.
func receive(h *module.Handle, args *uriArgs, r *web.Response, result *value.Dict, expected bool) string {
	body := io.Reader(r.Body)
	if dest := args.Dest; dest != "" {
		if h.IsDir(dest) {
			dest = strings.TrimSuffix(dest, "/") + "/" + fileName(r, web.Unescape(strings.TrimRight(web.PathOf(r.URL), "/")))
		}
		if module.Add(result, "path", dest); expected && r.Status != http.StatusNotModified {
			saved, err := h.Open(save(h, r, dest, result))
			h.Must(err)
			defer saved.Close()
			body = saved
		}
	}
	kind, fields := web.Parameters(strings.Split(r.Header.Get("Content-Type"), ",")[0])
	format := kind[strings.LastIndexAny(kind, "/+")+1:]
	isJSON := format == "json" || format == "javascript"
	if !isJSON && !args.ReturnContent {
		return ""
	}
	data, err := module.ReadAll(body)
	if err != nil {
		h.Failf("HTTP Error while fetching %s: %v", module.HideCredentials(args.URL), err)
	}
	text, err := pystr.Decode(string(data), cmp.Or(fields["charset"], "utf-8"))
	if err != nil {
		text = string(data)
	}
	if parsed, err := pyjson.Decode(text); isJSON && err == nil {
		result.Set("json", parsed)
	}
	return text
}

// save puts the answer at dest, and returns the path of a private copy.
func save(h *module.Handle, r *web.Response, dest string, result *value.Dict) string {
	download := h.TempDir() + "/answer"
	if err := r.Save(h, download); err != nil {
		h.FailWith(result, "Failed to create temporary content file: "+module.ErrorText(err))
	}
	fresh, _ := h.Digest(download, "sha1")
	if old, _ := h.Digest(dest, "sha1"); old != fresh {
		if err := store(h, download, dest, nil); err != nil {
			h.FailWith(result, "failed to copy "+download+" to "+dest+": "+module.ErrorText(err))
		}
	}
	h.SetAttributes(dest, h.Attributes(), nil)
	module.Add(result, "changed", true)
	return download
}
