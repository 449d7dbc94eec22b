package web

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"playc/ir/value/pystr"
)

// This file speaks HTTP/1.1, one request to a connection. net/http rejects much that small devices send and Python accepts.

const maxHead = 1 << 20

// writeHead sends a request line and its header, whose values are Latin-1 where they can be.
func writeHead(to io.Writer, method, resource string, header http.Header) error {
	var head strings.Builder
	head.WriteString(method + " " + resource + " HTTP/1.1\r\n")
	for _, name := range slices.Sorted(maps.Keys(header)) {
		content := header[name][0]
		unfolded := strings.NewReplacer("\r\n ", "", "\r\n\t", "", "\n ", "", "\n\t", "").Replace(content)
		if name == "" || strings.ContainsAny(name, ":\r\n\x00") || strings.TrimSpace(name) != name || strings.ContainsAny(unfolded, "\r\n\x00") {
			return invalidError(fmt.Sprintf("Invalid header %q: it has a line break, or its name is none", name))
		}
		head.WriteString(name + ": " + headerBytes(content) + "\r\n")
	}
	_, err := io.WriteString(to, head.String()+"\r\n")
	return err
}

func headerBytes(text string) string {
	if data, err := pystr.Encode(text, "latin1"); err == nil {
		return data
	}
	return text
}

// invalidError is a request that cannot be sent, or an answer that is no HTTP. Its text is the whole message.
type invalidError string

func (e invalidError) Error() string { return string(e) }

// readLine takes from a budget of bytes, and gives the line without its end.
func readLine(from *bufio.Reader, budget *int) (string, error) {
	var line []byte
	for {
		piece, err := from.ReadSlice('\n')
		if *budget -= len(piece); *budget < 0 {
			return "", invalidError("Connection failure: the answer's header is longer than 1 MiB")
		}
		if line = append(line, piece...); errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
			return "", err
		}
		return pystr.Decode(strings.TrimRight(string(line), "\r\n"), "latin1")
	}
}

// readHead reads up to the body of the first answer that is no interim one.
func readHead(from *bufio.Reader) (*Response, error) {
	for budget := maxHead; ; {
		line, err := readLine(from, &budget)
		if err != nil {
			return nil, err
		}
		_, rest := cutBefore(line, " \t")
		code, reason := cutBefore(strings.TrimSpace(rest), " \t")
		status, _ := strconv.Atoi(code)
		if !strings.HasPrefix(line, "HTTP/") || status < 100 || status > 999 {
			return nil, invalidError("Connection failure: connection was closed before a valid response was received: " + line + "\r\n")
		}
		header, err := readHeader(from, &budget)
		if err != nil {
			return nil, err
		} else if status >= http.StatusOK || status == http.StatusSwitchingProtocols {
			return &Response{Status: status, Reason: strings.TrimSpace(reason), Header: header}, nil
		}
	}
}

// readHeader passes over a line that is no field.
func readHeader(from *bufio.Reader, budget *int) (http.Header, error) {
	header := http.Header{}
	for last := ""; ; {
		line, err := readLine(from, budget)
		switch name, content, isField := strings.Cut(line, ":"); {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case line == "":
			return header, nil
		case line[0] == ' ' || line[0] == '\t':
			if values := header[last]; values != nil {
				values[len(values)-1] += "\r\n" + line
			}
		case isField && name != "" && !strings.ContainsAny(name, " \t"):
			last = http.CanonicalHeaderKey(name)
			header.Add(last, strings.TrimLeft(content, " \t"))
		}
	}
}

func isChunked(header http.Header) bool {
	return strings.EqualFold(strings.TrimSpace(header.Get("Transfer-Encoding")), "chunked")
}

// bodyOf gives an answer's content. Without a length that makes sense, that is all up to the connection's end.
func bodyOf(r *Response, method string, from *bufio.Reader) io.Reader {
	switch size, err := strconv.ParseUint(strings.TrimSpace(r.Header.Get("Content-Length")), 10, 63); {
	case method == http.MethodHead || r.Status < http.StatusOK || r.Status == http.StatusNoContent || r.Status == http.StatusNotModified:
		return http.NoBody
	case isChunked(r.Header):
		return &countedBody{from: from, moreChunks: true}
	case err == nil:
		return &countedBody{from: from, left: size}
	}
	return from
}

// countedBody fails if the connection ends before the content does.
type countedBody struct {
	from                *bufio.Reader
	left                uint64
	moreChunks, started bool
}

func (b *countedBody) Read(data []byte) (n int, err error) {
	if b.left == 0 && b.moreChunks {
		err = b.nextChunk()
	}
	if err == nil && b.left == 0 {
		return 0, io.EOF
	} else if err == nil {
		n, err = b.from.Read(data[:min(uint64(len(data)), b.left)])
		b.left -= uint64(n) //nolint:gosec // a count is not negative
	}
	if errors.Is(err, io.EOF) && (b.left > 0 || b.moreChunks) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (b *countedBody) nextChunk() error {
	budget := maxHead
	line, err := readLine(b.from, &budget)
	if b.started && err == nil && line == "" { // the end of the chunk before
		line, err = readLine(b.from, &budget)
	}
	if err != nil {
		return err
	}
	size, _, _ := strings.Cut(line, ";")
	left, err := strconv.ParseUint(strings.TrimSpace(size), 16, 63)
	if err != nil {
		return errors.New("a chunk of the answer has no size")
	}
	b.left, b.started, b.moreChunks = left, true, left > 0
	return nil
}

// Parameters splits a header such as Content-Type, however it is quoted. Of a repeated name the first counts.
func Parameters(header string) (first string, named map[string]string) {
	quoted := false
	pieces := strings.FieldsFunc(header, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ';' && !quoted
	})
	named = map[string]string{}
	for _, piece := range slices.Backward(pieces) {
		name, content, _ := strings.Cut(piece, "=")
		if content = strings.TrimSpace(content); len(content) > 1 && content[0] == '"' && content[len(content)-1] == '"' {
			content = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(content[1 : len(content)-1])
		}
		first = strings.ToLower(strings.TrimSpace(name))
		named[first] = content
	}
	return first, named
}
