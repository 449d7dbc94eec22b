package network

import (
	"crypto/rand"
	"net/http"
	"path"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/hashlib"
	"playc/modules/internal/web"
	"playc/modules/module"
)

type getURLArgs struct {
	URL         string      `is:"required" doc:"The address: http, https or file."`
	Dest        string      `type:"path" is:"required" doc:"The file to write, or a folder for it."`
	Checksum    string      `default:"" doc:"'algorithm:digest', or 'algorithm:URL' of a list of digests. A file that matches is not downloaded."`
	Force       bool        `default:"false" doc:"Download even if the file seems current."`
	Backup      bool        `default:"false" doc:"Keep the old file under a dated name."`
	Timeout     int         `default:"10" doc:"Seconds to wait when nothing moves."`
	Headers     *value.Dict `doc:"Headers to send."`
	TmpDest     string      `type:"path" doc:"The folder to download into first."`
	URLUsername string      `aliases:"username" doc:"The user for Basic or Digest authentication."`
	clientArgs
}

func (a *getURLArgs) options() web.Options { return a.with(a.URLUsername, a.Headers, a.Timeout) }

var getURL = module.Spec{
	Name:  "ansible.builtin.get_url",
	Doc:   "Downloads a file on the host, unless it is already there and current.",
	Files: true, Check: true, TestedAgainst: "Python's http.server",
	Result: &ir.Record{Name: "get_url", Fields: []ir.Field{
		{Name: "dest", Type: ir.Str}, {Name: "url", Type: ir.Str}, {Name: "src", Type: ir.Str}, {Name: "msg", Type: ir.Str}, {Name: "response", Type: ir.Str},
		{Name: "status_code"}, {Name: "elapsed", Type: ir.Int}, {Name: "checksum_src"}, {Name: "checksum_dest"}, {Name: "md5sum"}, {Name: "backup_file", Type: ir.Str},
	}},
	Main: module.Func[getURLArgs](runGetURL),
}

func runGetURL(h *module.Handle, args *getURLArgs) *value.Dict {
	address, dest, force := args.URL, args.Dest, args.Force
	result := module.Fields("changed", false, "checksum_dest", nil, "checksum_src", nil, "dest", dest, "elapsed", 0, "url", address)
	algorithm, digest := wantedChecksum(h, args, result)
	if digest != "" && !force && h.IsFile(dest) {
		if have, _ := h.Digest(dest, algorithm); have != digest {
			force = true
		} else if h.SetAttributes(dest, h.Attributes(), nil) {
			return module.Add(result, "changed", true, "msg", "file already exists but file attributes changed")
		} else {
			return module.Add(result, "msg", "file already exists")
		}
	}
	o, start := askIfNewer(h, args.options(), dest, force), time.Now()
	if h.Check {
		o.Method = http.MethodHead
	}
	response := request(h, args, address, o)
	download := downloadPath(h, args)
	defer h.Remove(download) //nolint:errcheck // the result stands whether or not this works
	if err := response.Save(h, download); err != nil {
		h.Fail("failed to create temporary content file: "+module.ErrorText(err), "elapsed", secondsSince(start))
	}
	if h.IsDir(dest) {
		dest = strings.TrimSuffix(dest, "/") + "/" + fileName(response, web.PathOf(response.URL))
	}
	changed := compare(h, download, dest, module.Add(result, "elapsed", secondsSince(start), "src", download, "dest", dest))
	if h.Check {
		return module.Add(result, "changed", changed, "msg", response.Message())
	}
	if digest != "" {
		if got, _ := h.Digest(download, algorithm); got != digest {
			h.FailWith(result, "The checksum for "+download+" did not match "+digest+"; it was "+got+".")
		}
	}
	if changed {
		if err := store(h, download, dest, func() {
			if args.Backup && h.Exists(dest) {
				module.Add(result, "backup_file", h.Backup(dest))
			}
		}); err != nil {
			h.FailWith(result, "failed to copy "+download+" to "+dest+": "+module.ErrorText(err))
		}
	}
	md5sum, _ := h.Digest(dest, "md5")
	module.Add(result, "changed", h.SetAttributes(dest, h.Attributes(), nil) || changed, "md5sum", md5sum, "msg", response.Message(), "status_code", response.Status)
	if strings.HasPrefix(address, "file:") {
		module.Add(result, "status_code", nil)
	}
	return result
}

// request returns a successful answer, or ends the module.
func request(h *module.Handle, args *getURLArgs, address string, o web.Options) *web.Response {
	start := time.Now()
	response, err := open(h, address, o)
	result := module.Fields("url", address, "dest", args.Dest, "elapsed", secondsSince(start))
	if err != nil {
		h.FailWith(result, err.Error())
	}
	if response.Status == http.StatusOK {
		return response
	}
	response.Body.Close()
	if module.Add(result, "status_code", response.Status); response.Status == http.StatusNotModified {
		h.Exit(module.Add(result, "changed", false, "msg", response.Message()))
	}
	h.FailWith(module.Add(result, "response", response.Message()), "Request failed")
	return nil
}

func downloadPath(h *module.Handle, args *getURLArgs) string {
	dir := args.TmpDest
	switch {
	case dir != "" && !h.Exists(dir):
		h.Fail(dir+" directory does not exist.", "elapsed", 0)
	case dir != "" && !h.IsDir(dir):
		h.Fail(dir+" is a file but should be a directory.", "elapsed", 0)
	case dir == "" || h.Check:
		dir = h.TempDir()
	}
	return dir + "/tmp" + strings.ToLower(rand.Text()[:8])
}

// compare notes both checksums and reports whether they differ. It fails if dest cannot be written.
func compare(h *module.Handle, download, dest string, result *value.Dict) bool {
	fresh, err := h.Digest(download, "sha1")
	h.Must(err)
	module.Add(result, "checksum_src", fresh)
	target := dest
	if !h.Exists(dest) {
		target = path.Dir(dest)
	}
	switch {
	case !h.Exists(target):
		h.FailWith(result, "Destination "+target+" does not exist")
	case !h.May(module.Write, target):
		h.FailWith(result, "Destination "+target+" is not writable")
	case target != dest:
		return true
	}
	old, err := h.Digest(dest, "sha1")
	if err != nil {
		h.FailWith(result, "Destination "+dest+" is not readable")
	}
	module.Add(result, "checksum_dest", old)
	return old != fresh
}

func wantedChecksum(h *module.Handle, args *getURLArgs, result *value.Dict) (algorithm, digest string) {
	algorithm, digest, found := strings.Cut(args.Checksum, ":")
	switch {
	case algorithm == "" && !found:
		return "", ""
	case !found:
		h.FailWith(result, "The checksum parameter has to be in format <algorithm>:<checksum>")
	case hashlib.New(algorithm) == nil:
		h.Failf("Could not hash file '%s' with algorithm '%s'. Available algorithms: blake2b, blake2s, md5, ripemd160, sha1, sha224, sha256, sha384, sha512, "+
			"sha3_224, sha3_256, sha3_384, sha3_512", args.Dest, algorithm)
	}
	if address := digest; strings.Contains(address, "://") {
		response := request(h, args, address, args.options())
		defer response.Body.Close()
		listing, err := module.ReadAll(response.Body)
		h.Must(err)
		name := fileName(&web.Response{}, web.PathOf(args.URL))
		if digest = findDigest(string(listing), name); digest == "" {
			h.Failf("Unable to find a checksum for file '%s' in '%s'", name, address)
		}
	}
	digest = strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' || 'a' <= r && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(digest))
	if digest == "" || strings.Trim(digest, "0123456789abcdef") != "" {
		h.FailWith(result, "The checksum format is invalid")
	}
	return algorithm, digest
}

// findDigest reads a lone digest, GNU's "digest  name" lines or BSD's "SHA256 (name) = digest".
func findDigest(listing, name string) string {
	if words := strings.Fields(listing); len(words) == 1 {
		return words[0]
	}
	for line := range strings.Lines(listing) {
		line = strings.TrimSpace(line)
		if _, after, found := strings.Cut(line, "("+name+")"); found {
			return strings.TrimLeft(after, " =")
		}
		if end := strings.IndexAny(line, " \t"); end > 0 && strings.TrimLeft(line[end:], " \t*./") == strings.TrimLeft(name, ".") {
			return line[:end]
		}
	}
	return ""
}
