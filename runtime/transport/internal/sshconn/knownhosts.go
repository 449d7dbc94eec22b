package sshconn

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"playc/runtime/transport/internal/sshconf"
)

// knownHosts indexes known_hosts files, so that ten thousand hosts do not each scan ten thousand lines.
type knownHosts struct {
	adding sync.Mutex // held from the decision to add a key until it is written

	mu    sync.Mutex
	files map[string]*hostsFile
}

type hostsFile struct {
	info   fs.FileInfo
	text   string
	lines  int
	byName map[string][]*knownKey
	others []*knownKey // hashed names and patterns
}

// knownKey is one line.
type knownKey struct {
	place      string
	marker     string // @cert-authority, @revoked or ""
	patterns   []string
	salt, hash []byte
	format     string
	blob       []byte
}

func (k *knownKey) is(key ssh.PublicKey) bool { return bytes.Equal(k.blob, key.Marshal()) }

func (k *knownKey) matches(name string) bool {
	if k.hash == nil {
		return sshconf.MatchAny(k.patterns, name)
	}
	mac := hmac.New(sha1.New, k.salt)
	mac.Write([]byte(name))
	return hmac.Equal(mac.Sum(nil), k.hash)
}

func (h *knownHosts) find(paths []string, name string) []*knownKey {
	var found []*knownKey
	for _, path := range paths {
		named, others := h.candidates(path, name)
		found = append(found, named...)
		for _, key := range others {
			if key.matches(name) {
				found = append(found, key)
			}
		}
	}
	return found
}

func (h *knownHosts) candidates(path, name string) (named, others []*knownKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file := h.files[path]
	if file == nil || !sshconf.Unchanged(file.info, info) {
		data, _ := os.ReadFile(path) // as for ssh, a file that cannot be read knows no host
		text := string(data)
		// A file that has only grown is not parsed again.
		if file == nil || !strings.HasSuffix(file.text, "\n") || !strings.HasPrefix(text, file.text) {
			file = &hostsFile{byName: map[string][]*knownKey{}}
		}
		for line := range strings.Lines(text[len(file.text):]) {
			file.lines++
			file.index(fmt.Sprintf("%s:%d", path, file.lines), strings.Fields(line))
		}
		file.info, file.text = info, text
		if h.files == nil {
			h.files = map[string]*hostsFile{}
		}
		h.files[path] = file
	}
	return slices.Clip(file.byName[name]), slices.Clip(file.others)
}

// index passes over a line that it cannot read, as ssh does.
func (f *hostsFile) index(place string, fields []string) {
	key := &knownKey{place: place}
	if len(fields) > 0 && fields[0][0] == '@' {
		key.marker, fields = fields[0], fields[1:]
	}
	if len(fields) < 3 || fields[0][0] == '#' {
		return
	}
	var err error
	if key.blob, err = base64.StdEncoding.DecodeString(fields[2]); err != nil {
		return
	}
	key.format, key.patterns = fields[1], strings.Split(strings.ToLower(fields[0]), ",")
	if hashed, ok := strings.CutPrefix(fields[0], "|1|"); ok {
		salt, hash, _ := strings.Cut(hashed, "|")
		key.salt, _ = base64.StdEncoding.DecodeString(salt)
		key.hash, _ = base64.StdEncoding.DecodeString(hash)
	} else if !strings.ContainsAny(fields[0], "*?!") {
		for _, name := range key.patterns {
			f.byName[name] = append(f.byName[name], key)
		}
		return
	}
	f.others = append(f.others, key)
}

// add appends a line in one write, which other processes cannot split.
func (h *knownHosts) add(path, name string, key ssh.PublicKey, hashed bool) error {
	if hashed {
		name = knownhosts.HashHostname(name)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	line := name + " " + string(ssh.MarshalAuthorizedKey(key))
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		last := make([]byte, 1)
		if _, err := file.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
			line = "\n" + line
		}
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
