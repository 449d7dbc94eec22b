package archives

import (
	"archive/zip"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"playc/modules/module"
)

// zipfile reads an archive's directory itself, and leaves the unpacking to the host's unzip.
type zipfile struct {
	h                  *module.Handle
	args               *unarchiveArgs
	program, src, dest string
	entries            []*zip.File
	spared             map[string]bool // by keep_newer
}

// openZip returns nil for what is not a zip file.
func openZip(h *module.Handle, args *unarchiveArgs, src, dest string) *zipfile {
	reader, err := zip.OpenReader(src)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil
	}
	defer reader.Close()
	// A plain tar file that ends in a zip file has that one's directory too.
	if isPlainTar(h, src) {
		return nil
	}
	z := &zipfile{h: h, args: args, program: h.Which("unzip"), src: src, dest: dest, spared: map[string]bool{}}
	if z.program == "" {
		noHandler(h, src, "Unable to find required 'unzip' or 'zipinfo' binary in the path.")
	}
	include, exclude := h.Expanded(args.Include...), h.Expanded(args.Exclude...)
	for _, entry := range reader.File {
		if (len(include) == 0 || matchesAny(include, entry.Name)) && !matchesAny(exclude, entry.Name) {
			z.entries = append(z.entries, entry)
		}
	}
	return z
}

func isPlainTar(h *module.Handle, src string) bool {
	file, err := h.Open(src)
	h.Must(err)
	defer file.Close()
	magic := make([]byte, 5)
	_, err = file.ReadAt(magic, 257)
	return err == nil && string(magic) == "ustar"
}

func (z *zipfile) handler() string     { return "ZipArchive" }
func (z *zipfile) replacesLinks() bool { return false }

func (z *zipfile) members() []string {
	names := make([]string, 0, len(z.entries))
	for _, entry := range z.entries {
		if !z.spared[entry.Name] {
			names = append(names, entry.Name)
		}
	}
	return names
}

func (z *zipfile) extraction() module.Command {
	args := append(append([]string{z.program, "-o"}, z.h.Expanded(z.args.ExtraOpts...)...), z.src)
	args = append(args, z.h.Expanded(z.args.Include...)...)
	excluded := z.h.Expanded(z.args.Exclude...)
	for _, entry := range z.entries {
		if z.spared[entry.Name] {
			excluded = append(excluded, strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(entry.Name))
		}
	}
	if len(excluded) > 0 {
		args = append(append(args, "-x"), excluded...)
	}
	return module.Command{Args: append(args, "-d", z.dest)}
}

func (z *zipfile) compare() (current bool, differences string) {
	var lines strings.Builder
	for _, entry := range z.entries {
		if code := z.itemize(entry); code != "" {
			lines.WriteString(code + " " + entry.Name + "\n")
		}
	}
	return lines.Len() == 0 && len(z.entries) > 0, lines.String()
}

// itemize says how a member differs from what is there, in rsync's notation, or "".
func (z *zipfile) itemize(entry *zip.File) string {
	h, path := z.h, z.dest+"/"+entry.Name
	letter, kind := "f", uint32(module.KindRegular)
	if strings.HasSuffix(entry.Name, "/") {
		letter, kind = "d", module.KindDir
	} else if entry.Mode()&fs.ModeSymlink != 0 {
		letter, kind = "L", module.KindLink
	}
	info, err := h.Lstat(path)
	if err != nil {
		return ">" + letter + "++++++.??"
	} else if info.Kind() != kind {
		return "c" + letter + "++++++.??"
	}
	unchanged := "." + letter + ".......??"
	code := []byte(unchanged)
	mark := func(place int, letter byte, differs bool) {
		if differs {
			code[place] = letter
		}
	}
	if info.IsRegular() {
		age := info.Modified.Sub(modified(entry))
		if z.args.KeepNewer && age > time.Second {
			z.spared[entry.Name] = true
			return ""
		}
		mark(2, 'c', z.checksum(path) != entry.CRC32)
		mark(3, 's', uint64(info.Size) != entry.UncompressedSize64)
		mark(4, 't', age.Abs() > time.Second)
	}
	owners := z.owners()
	mark(5, 'p', kind != module.KindLink && z.permissions(entry, info) != info.Perm()&^z.inherited(info))
	mark(6, 'o', h.AttributesDiffer(path, module.Attributes{Owner: owners.Owner}, nil) && kind != module.KindLink)
	mark(6, 'g', h.AttributesDiffer(path, module.Attributes{Group: owners.Group}, nil) && kind != module.KindLink)
	if string(code) == unchanged {
		return ""
	}
	return string(code)
}

// owners are those that the members are to have. In check mode the task's may be yet to come, and count as the user's own.
func (z *zipfile) owners() module.Attributes {
	wanted := z.h.Attributes()
	if _, err := strconv.Atoi(wanted.Owner); err != nil && z.h.LookupUser(wanted.Owner) == nil {
		wanted.Owner = strconv.Itoa(os.Getuid())
	}
	if _, err := strconv.Atoi(wanted.Group); err != nil && z.h.LookupGroup(wanted.Group) == nil {
		wanted.Group = strconv.Itoa(os.Getgid())
	}
	return wanted
}

// inherited is the setgid bit that a folder gets from its parent, which no archive decides.
func (z *zipfile) inherited(info module.Info) uint32 {
	if info.IsDir() && !z.h.Attributes().HasMode() {
		return 0o2000
	}
	return 0
}

func (z *zipfile) permissions(entry *zip.File, info module.Info) uint32 {
	const madeOnUnix = 3
	perm := uint32(entry.Mode().Perm())
	if mode := z.h.Attributes().Mode; mode != "" {
		perm, err := module.ApplyMode(mode, info, z.h.Umask())
		z.h.Must(err)
		return perm
	} else if entry.CreatorVersion>>8 == madeOnUnix {
		return perm
	} else if info.IsDir() {
		perm = 0o777
	}
	return perm &^ z.h.Umask()
}

// modified is the time that unzip gives a member. Without an exact one, it has a local time of day, which Go takes for UTC.
func modified(entry *zip.File) time.Time {
	t := entry.Modified
	if t.Location() != time.UTC {
		return t
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
}

func (z *zipfile) checksum(path string) uint32 {
	file, err := z.h.Open(path)
	z.h.Must(err)
	defer file.Close()
	sum := crc32.NewIEEE()
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{file}, make([]byte, min(max(z.args.IOBufferSize, 1), 1<<24)))
	z.h.Must(err)
	return sum.Sum32()
}
