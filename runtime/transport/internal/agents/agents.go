// Package agents finds the agent's executable for a host's platform.
//
// It looks among those that `make` embedded, then beside the running program,
// and last at the running program itself. Nothing is read before a host needs it.
//
// An embedded agent comes in two builds: the core one lacks the modules that few runs need. The others have them all.
package agents

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"playc/ir/value/shlex"
	"playc/modules/agent/launch"
)

type platform struct {
	name   string // GOOS-GOARCH
	unames []string
}

var platforms = []platform{
	{"linux-amd64", []string{"Linux x86_64"}},
	{"linux-arm64", []string{"Linux aarch64", "Linux arm64"}},
	{"linux-386", []string{"Linux i686", "Linux i586", "Linux i386"}},
	{"linux-arm", []string{"Linux armv7l", "Linux armv6l", "Linux armv8l"}},
	{"linux-ppc64le", []string{"Linux ppc64le"}},
	{"linux-s390x", []string{"Linux s390x"}},
	{"linux-riscv64", []string{"Linux riscv64"}},
	{"linux-loong64", []string{"Linux loongarch64"}},
	{"darwin-amd64", []string{"Darwin x86_64"}},
	{"darwin-arm64", []string{"Darwin arm64"}},
	{"freebsd-amd64", []string{"FreeBSD amd64"}},
	{"freebsd-arm64", []string{"FreeBSD arm64"}},
}

// Set is the agents that one run can upload.
type Set struct {
	folder string
	images func() []launch.Image
}

// CoreSuffix ends the name of an embedded core agent.
const CoreSuffix = "-core"

// NewSets returns the embedded agents, those in folder, and self, which is "" if the running program is no agent.
func NewSets(folder, self string) (core, extended *Set) {
	return newSet(folder, self, CoreSuffix), newSet(folder, self, "")
}

func newSet(folder, self, suffix string) *Set {
	return &Set{folder: folder, images: sync.OnceValue(func() []launch.Image {
		var images []launch.Image
		for _, p := range platforms {
			image, err := fromEmbedded(p.name + suffix)
			if err != nil {
				image, err = fromFile(filepath.Join(folder, "playc-agent-"+p.name))
			}
			if err != nil && self != "" && p.name == runtime.GOOS+"-"+runtime.GOARCH {
				image, err = fromFile(self)
			}
			if err == nil {
				image.Unames = p.unames
				images = append(images, image)
			}
		}
		return images
	})}
}

// All returns an image for each platform that has one.
func (s *Set) All() []launch.Image { return s.images() }

// For returns the image for what `uname -sm` printed.
func (s *Set) For(uname string) (launch.Image, error) {
	for _, image := range s.images() {
		if slices.Contains(image.Unames, uname) {
			return image, nil
		}
	}
	for _, p := range platforms {
		if slices.Contains(p.unames, uname) {
			goos, goarch, _ := strings.Cut(p.name, "-")
			return launch.Image{}, launch.NoAgentError(fmt.Sprintf(
				"this playc has no agent for %s; build one in playc's source with: CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o %s ./cmd/playc-agent",
				uname, goos, goarch, shlex.Quote(filepath.Join(s.folder, "playc-agent-"+p.name))))
		}
	}
	return launch.Image{}, launch.NoAgentError(fmt.Sprintf("playc's agent does not run on %.60q; without ansible-core only raw and script work there", uname))
}

// Describe is the line that is embedded beside an agent, so that no run has to compute it.
func Describe(executable []byte) string {
	sum := sha256.Sum256(executable)
	return fmt.Sprintln(hex.EncodeToString(sum[:]), cksum(executable), len(executable))
}

func parse(description string) (image launch.Image, err error) {
	_, err = fmt.Sscan(description, &image.SHA256, &image.CRC, &image.Size)
	return image, err
}

func fromEmbedded(name string) (launch.Image, error) {
	description, err := fs.ReadFile(embedded, "built/"+name+".txt")
	if err != nil {
		return launch.Image{}, err
	}
	image, err := parse(string(description))
	compressed := sync.OnceValues(func() ([]byte, error) { return fs.ReadFile(embedded, "built/"+name+".gz") })
	plain := sync.OnceValues(func() ([]byte, error) {
		packed, err := compressed()
		if err != nil {
			return nil, err
		}
		source, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			return nil, err
		}
		executable := make([]byte, image.Size)
		_, err = io.ReadFull(source, executable)
		return executable, err
	})
	image.Open = opener(plain, compressed)
	return image, err
}

func fromFile(path string) (launch.Image, error) {
	executable, err := os.ReadFile(path)
	if err != nil {
		return launch.Image{}, err
	}
	compressed := sync.OnceValues(func() ([]byte, error) { return Compress(executable, gzip.BestSpeed), nil })
	image, err := parse(Describe(executable))
	image.Open = opener(func() ([]byte, error) { return executable, nil }, compressed)
	return image, err
}

// opener is an Image's Open. A near host gets the plain file, which it takes faster than it could unpack the other.
func opener(plain, compressed func() ([]byte, error)) func(mayCompress, near bool) (io.Reader, int64, bool, error) {
	return func(mayCompress, near bool) (io.Reader, int64, bool, error) {
		form, packed := plain, mayCompress && !near
		if packed {
			form = compressed
		}
		content, err := form()
		return bytes.NewReader(content), int64(len(content)), packed, err
	}
}

// Compress returns data in gzip's format, the one that nearly every host can undo.
func Compress(data []byte, level int) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, level) // a valid level and a buffer leave nothing to fail
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

// cksum is the CRC of POSIX. It is the mirror image of the one that processors compute, so the bits are reversed.
func cksum(data []byte) uint32 {
	crc := ^uint32(0)
	mirrored := make([]byte, 0, 32<<10)
	add := func(part []byte) {
		mirrored = mirrored[:len(part)]
		for i, b := range part {
			mirrored[i] = bits.Reverse8(b)
		}
		crc = crc32.Update(crc, crc32.IEEETable, mirrored)
	}
	for part := range slices.Chunk(data, cap(mirrored)) {
		add(part)
	}
	for n := len(data); n > 0; n >>= 8 {
		add([]byte{byte(n)})
	}
	return bits.Reverse32(crc)
}
