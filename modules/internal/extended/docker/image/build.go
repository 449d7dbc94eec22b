package image

import (
	"archive/tar"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/patternmatcher"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

type recipe struct {
	Path            string              `type:"path" is:"required" doc:"The folder that is sent to the engine."`
	Dockerfile      string              `doc:"The Dockerfile, from that folder."`
	Args            *value.Dict         `doc:"The values of its ARGs."`
	Target          string              `doc:"The stage to stop at."`
	Platform        argspec.Opt[string] `doc:"The platform, such as linux/arm64."`
	Labels          *value.Dict         `doc:"The image's labels."`
	Pull            bool                `default:"false" doc:"Pull the base images anew."`
	Nocache         bool                `default:"false" doc:"Run every step again."`
	CacheFrom       []string            `doc:"Images whose layers may be used."`
	Rm              bool                `default:"true" doc:"Remove the containers of the steps."`
	Network         string              `doc:"The network of the steps."`
	EtcHosts        *value.Dict         `doc:"Names and addresses for their /etc/hosts."`
	ShmSize         argspec.Opt[string] `doc:"The size of their /dev/shm."`
	UseConfigProxy  bool                `doc:"Give them the proxies in the user's config.json."`
	HTTPTimeout     int                 `doc:"Seconds of silence after which to give up."`
	ContainerLimits struct {
		Memory     argspec.Opt[string] `doc:"The limit of memory."`
		Memswap    argspec.Opt[string] `doc:"The limit of memory and swap together, or unlimited."`
		Cpushares  argspec.Opt[int]    `doc:"Their share of the processors."`
		Cpusetcpus argspec.Opt[string] `doc:"The processors that they may use."`
	} `doc:"The limits of the steps."`
}

// build returns the lines that the engine's own builder prints.
func (t *task) build() (lines []string) {
	b, e := t.Build, t.e
	args := module.Fields()
	if b.UseConfigProxy {
		args = e.Proxies(t.DockerHost)
	}
	query := []any{"t", t.ref.String(), "nocache", b.Nocache, "rm", b.Rm, "forcerm", b.Rm, "pull", b.Pull,
		"memory", e.Size("build.container_limits.memory", b.ContainerLimits.Memory),
		"memswap", e.SwapSize("build.container_limits.memswap", b.ContainerLimits.Memswap),
		"cpushares", engine.Given(b.ContainerLimits.Cpushares), "cpusetcpus", engine.Given(b.ContainerLimits.Cpusetcpus),
		"buildargs", engine.JSON(args.Update(engine.Stringed(b.Args))), "target", engine.NonEmpty(b.Target),
		"networkmode", engine.NonEmpty(b.Network), "platform", engine.Given(b.Platform), "shmsize", e.Size("build.shm_size", b.ShmSize)}
	if len(b.CacheFrom) > 0 {
		query = append(query, "cachefrom", engine.JSON(b.CacheFrom))
	}
	if b.Labels.Len() > 0 {
		query = append(query, "labels", engine.JSON(engine.Worded(b.Labels)))
	}
	for _, host := range slices.Sorted(slices.Values(engine.Texts(engine.Joined(engine.Worded(b.EtcHosts), ":")))) {
		query = append(query, "extrahosts", host)
	}
	e.WillChange("the Docker engine")
	packed, err := e.CreateTemp("context.tar")
	e.Must(err)
	defer packed.Close()
	dockerfile, err := pack(packed, e.Abs(b.Path), b.Dockerfile)
	e.Checked(err, "Can not read file in context: ")
	_, err = packed.Seek(0, io.SeekStart)
	e.Must(err)
	query = append(query, "dockerfile", engine.NonEmpty(dockerfile))
	request := engine.Request{Path: "/build", Query: query, Header: e.BuildHeader(), Body: packed, Silence: time.Duration(b.HTTPTimeout) * time.Second}
	e.Must(e.Follow(request, func(p *engine.Progress) {
		if lines = transcript(lines, p); p.Failed() {
			e.Failf("Error building %s - code: %s, message: %s, logs: %s", t.ref.Name, p.Code(), p.Reason(), value.Repr(value.Strings(lines)))
		}
	}))
	return lines
}

// pack writes the archive of a build's folder, and returns the name that the Dockerfile has in it.
func pack(to io.Writer, folder, dockerfile string) (string, error) {
	ignored, err := os.ReadFile(path.Join(folder, ".dockerignore"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	archive, added := tar.NewWriter(to), map[string][]byte{}
	if dockerfile != "" {
		whole := dockerfile
		if !path.IsAbs(whole) {
			whole = path.Join(folder, whole)
		}
		if dockerfile, _ = filepath.Rel(folder, whole); !filepath.IsLocal(dockerfile) { // it travels under a name that the engine then drops
			dockerfile = ".dockerfile." + strings.ToLower(rand.Text())
			added[".dockerignore"] = []byte(cmp.Or(string(ignored), ".dockerignore") + "\n" + dockerfile)
			if added[dockerfile], err = os.ReadFile(whole); err != nil {
				return "", err
			}
		}
	}
	rules, err := ignoreRules(string(ignored), cmp.Or(dockerfile, "Dockerfile"))
	if err != nil {
		return "", err
	}
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || added[name] != nil {
			return err
		}
		switch skip, err := rules.MatchesOrParentMatches(strings.ToLower(name)); {
		case err != nil:
			return err
		case !skip:
			return packOne(archive, path.Join(folder, name), name, entry)
		case entry.IsDir() && !excepts(rules, strings.ToLower(name)):
			return fs.SkipDir
		}
		return nil
	})
	for name, content := range added {
		err = cmp.Or(err, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, failure := archive.Write(content)
		err = cmp.Or(err, failure)
	}
	return dockerfile, cmp.Or(err, archive.Close())
}

// ignoreRules reads a .dockerignore. Like the reference, and unlike the docker command, they hold in either case: ask in lower case.
func ignoreRules(text, dockerfile string) (*patternmatcher.PatternMatcher, error) {
	var rules []string
	for line := range strings.Lines(strings.ToLower(strings.TrimPrefix(text, "\ufeff") + "\n!" + dockerfile + "\n!.dockerignore")) {
		line = strings.TrimSpace(line)
		pattern := strings.TrimPrefix(line, "!")
		if clean := path.Clean("/" + strings.TrimSpace(pattern))[1:]; clean != "" && line[0] != '#' {
			rules = append(rules, line[:len(line)-len(pattern)]+strings.ReplaceAll(clean, "[!", "[^"))
		}
	}
	return patternmatcher.New(rules)
}

// excepts reports whether a rule takes back something in a folder.
func excepts(rules *patternmatcher.PatternMatcher, folder string) bool {
	return slices.ContainsFunc(rules.Patterns(), func(rule *patternmatcher.Pattern) bool {
		return rule.Exclusion() && strings.HasPrefix(rule.String(), folder)
	})
}

func packOne(archive *tar.Writer, source, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil || info.Mode()&fs.ModeSocket != 0 {
		return err
	}
	target, _ := os.Readlink(source)
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	header.Name, header.ModTime = name, header.ModTime.Truncate(time.Second)
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(archive, file, header.Size)
	return err
}
