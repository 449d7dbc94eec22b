package transfer

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules/module"
)

// inlineLimit is the size up to which a lone file travels with its request. More would
// slow the runs that change nothing; less would cost the others a round trip.
const inlineLimit = 16 << 10

// offer is the content that one request may pull.
type offer struct {
	sources []module.Source
	openers []func() (io.ReadCloser, error)
}

func (o *offer) addBytes(content []byte, inline bool) {
	sum := sha1.Sum(content)
	source := module.Source{Size: int64(len(content)), SHA1: hex.EncodeToString(sum[:])}
	if inline && len(content) <= inlineLimit {
		source.Inline = content
	}
	o.sources = append(o.sources, source)
	o.openers = append(o.openers, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil })
}

// addFile offers a file and returns its permissions. Only a vault, or a file that goes inline, is held in memory.
func (o *offer) addFile(t action.Task, path string, inline bool) (perm int, err error) {
	if err := t.WillRead(path); err != nil {
		return 0, err
	}
	file, info, err := openRegular(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	head := make([]byte, min(info.Size(), inlineLimit)+1)
	n, _ := io.ReadFull(file, head) // an error comes again when the rest is read
	whole := n < len(head) && int64(n) == info.Size()
	switch head = head[:n]; {
	case bytes.HasPrefix(head, []byte("$ANSIBLE_VAULT;")) && flag(t.Args(), "decrypt", true):
		plain, err := t.Env().Controller().ReadFile(path)
		o.addBytes(plain, inline)
		return permissions(info), err
	case whole && inline:
		o.addBytes(head, true)
		return permissions(info), nil
	}
	source, err := describe(path, info, head, file, whole)
	o.sources = append(o.sources, source)
	o.openers = append(o.openers, func() (io.ReadCloser, error) { return os.Open(path) })
	return permissions(info), err
}

// openRegular looks first, because opening a pipe would wait for ever.
func openRegular(path string) (*os.File, os.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if info.IsDir() || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
		return nil, nil, fmt.Errorf("%s is not a regular file, so it cannot be sent", path)
	}
	file, err := os.Open(path)
	return file, info, err
}

// fileVersion identifies content that has been left alone for a while.
type fileVersion struct {
	path           string
	size, modified int64
}

// checksums spares a fleet from hashing one large file once for each host. It maps a fileVersion to a function.
var checksums sync.Map

// describe hashes a file of which head has been read.
func describe(path string, info os.FileInfo, head []byte, rest io.Reader, whole bool) (module.Source, error) {
	hash := func() (source module.Source, err error) {
		sum := sha1.New()
		if sum.Write(head); !whole {
			source.Size, err = io.Copy(sum, rest)
		}
		source.Size, source.SHA1 = source.Size+int64(len(head)), hex.EncodeToString(sum.Sum(nil))
		return source, err
	}
	if info.Size() < 8<<20 || time.Since(info.ModTime()) < 2*time.Second {
		return hash()
	}
	shared, _ := checksums.LoadOrStore(fileVersion{path, info.Size(), info.ModTime().UnixNano()}, sync.OnceValues(hash))
	return shared.(func() (module.Source, error))() //nolint:forcetypeassert // nothing else is stored
}

func permissions(info os.FileInfo) int {
	perm := int(info.Mode().Perm())
	for i, special := range [...]os.FileMode{os.ModeSticky, os.ModeSetgid, os.ModeSetuid} {
		if info.Mode()&special != 0 {
			perm |= 0o1000 << i
		}
	}
	return perm
}

// send calls a module with the offer.
func (o *offer) send(t action.Task, name string, args *value.Dict) (*value.Dict, error) {
	return t.Module(action.ModuleCall{Name: name, Args: args, Sources: o.sources, Open: func(index int) (io.ReadCloser, error) {
		if index < 0 || index >= len(o.openers) {
			return nil, fmt.Errorf("the host asked for source %d, which was not offered", index)
		}
		return o.openers[index]()
	}})
}
