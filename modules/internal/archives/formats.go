package archives

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"playc/modules/module"
)

// member is a file as the archive will have it.
type member struct {
	path, name, link string
	info             fs.FileInfo
	owner, group     string
}

// describe looks at each member beforehand, since the handle's look-ups belong to the module's own goroutine.
func (p *packing) describe() []member {
	h, members := p.h, make([]member, len(p.members))
	for i, path := range p.members {
		look := os.Lstat
		if p.format == "zip" { // which holds what links point to
			look = os.Stat
		}
		info, err := look(h.Abs(path))
		h.Must(err)
		owners, _ := h.Lstat(path)
		link, _ := h.Readlink(path)
		members[i] = member{path, p.name(path), link, info, h.UserName(owners.UID), h.GroupName(owners.GID)}
	}
	return members
}

// encoded streams the archive. The caller closes it.
func (p *packing) encoded(members []member) io.ReadCloser {
	reader, writer := io.Pipe()
	var compressor *exec.Cmd
	if p.format == "bz2" || p.format == "xz" {
		compressor = p.program("--compress")
	}
	go func() {
		if compressor == nil {
			writer.CloseWithError(p.encode(writer, members))
			return
		}
		plain, feed := io.Pipe()
		defer plain.Close()
		go func() { feed.CloseWithError(p.encode(feed, members)) }()
		compressor.Stdin, compressor.Stdout = plain, writer
		writer.CloseWithError(compressor.Run())
	}()
	return reader
}

// program is the host's bzip2 or xz, as a filter. Go has no bzip2 writer, and its xz reads half as fast, which a converged run would pay.
func (p *packing) program(operation string) *exec.Cmd {
	name := strings.Replace(p.format, "bz2", "bzip2", 1)
	cmd, err := p.h.Prepare(module.Command{Args: []string{p.h.Require(name), operation, "--stdout"}, Effect: module.Consults})
	p.h.Must(err)
	return cmd
}

func (p *packing) encode(out io.Writer, members []member) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	plain, finish := io.Writer(buffered), func() error { return nil }
	if p.format == "gz" {
		compressor := gzip.NewWriter(buffered)
		plain, finish = compressor, compressor.Close
	}
	var err error
	switch {
	case p.format == "zip":
		err = p.encodeZip(plain, members)
	case p.packs():
		err = p.encodeTar(plain, members)
	default:
		err = p.pour(plain, p.sources[0], -1)
	}
	return errors.Join(err, finish(), buffered.Flush())
}

// pour copies a file, or only size bytes of it: a log may grow while it is packed.
func (p *packing) pour(into io.Writer, path string, size int64) error {
	file, err := p.h.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if size < 0 {
		_, err = io.Copy(into, file)
	} else {
		_, err = io.CopyN(into, file, size)
	}
	return err
}

func (p *packing) encodeTar(out io.Writer, members []member) error {
	w := tar.NewWriter(out)
	for _, m := range members {
		if m.info.Mode()&fs.ModeSocket != 0 {
			continue
		}
		header, err := tar.FileInfoHeader(m.info, m.link)
		if err != nil {
			return err
		}
		if header.Name, header.Uname, header.Gname = m.name, m.owner, m.group; m.info.IsDir() {
			header.Name += "/"
		}
		header.ModTime = header.ModTime.Truncate(time.Second)
		if err = w.WriteHeader(header); err == nil && m.info.Mode().IsRegular() {
			err = p.pour(w, m.path, header.Size)
		}
		if err != nil {
			return err
		}
	}
	return w.Close()
}

func (p *packing) encodeZip(out io.Writer, members []member) error {
	w := zip.NewWriter(out)
	for _, m := range members {
		header, err := zip.FileInfoHeader(m.info)
		if err != nil {
			return err
		}
		if header.Name, header.Method = m.name, zip.Deflate; m.info.IsDir() {
			header.Name += "/"
		}
		content, err := w.CreateHeader(header)
		if err == nil && m.info.Mode().IsRegular() {
			err = p.pour(content, m.path, -1)
		}
		if err != nil {
			return err
		}
	}
	return w.Close()
}

// fingerprint sums up what the archive at dest holds, however it was compressed. It is nil if that cannot be read.
func (p *packing) fingerprint() []string {
	file, err := p.h.Open(p.dest)
	if err != nil {
		return nil
	}
	defer file.Close()
	marks, content := []string{p.format}, io.Reader(bufio.NewReader(file))
	switch p.format {
	case "zip":
		info, _ := p.h.Stat(p.dest)
		directory, err := zip.NewReader(file, info.Size)
		if err != nil {
			return nil
		}
		for _, entry := range directory.File {
			marks = append(marks, fmt.Sprint(entry.Name, " ", entry.CRC32))
		}
		return slices.Sorted(slices.Values(marks))
	case "bz2", "xz":
		plain, feed := io.Pipe()
		defer plain.Close()
		cmd := p.program("--decompress")
		cmd.Stdin, cmd.Stdout, content = file, feed, plain
		if err = cmd.Start(); err == nil {
			go func() { feed.CloseWithError(cmd.Wait()) }()
		}
	case "gz":
		content, err = gzip.NewReader(content)
	}
	if err != nil {
		return nil
	}
	if !p.packs() {
		return append(marks, checksumOf(content))
	}
	for members := tar.NewReader(content); ; {
		m, err := members.Next()
		if errors.Is(err, io.EOF) {
			return slices.Sorted(slices.Values(marks))
		} else if err != nil {
			return nil
		}
		marks = append(marks, fmt.Sprintln(m.Name, m.Mode&0o7777, m.Uid, m.Gid, m.ModTime.Unix(), m.Linkname, checksumOf(members)))
	}
}

func checksumOf(content io.Reader) string {
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, content)
	return fmt.Sprint(size, sum.Sum32(), err)
}
