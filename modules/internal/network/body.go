package network

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"path"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/internal/web"
	"playc/modules/module"
)

// setBody gives a request the content that uri's arguments describe.
func setBody(h *module.Handle, args *uriArgs, o *web.Options) {
	body, format := args.Body, args.BodyFormat
	_, isText := body.(value.Str)
	content, kind := "", ""
	if body != value.None {
		content = value.Text(body)
	}
	var err error
	switch format {
	case "json":
		if kind = "application/json"; !isText {
			content, err = pyjson.Encode(body, pyjson.Options{})
		}
	case "form-urlencoded":
		if kind = "application/x-www-form-urlencoded"; !isText && body != value.None {
			content, err = urlencoded(body)
		}
	case "form-multipart":
		content, kind, err = multipartForm(h, body)
		o.Header = append(o.Header, [2]string{"Content-Type", kind})
	default:
		if data, ok := body.(value.Bytes); ok {
			content = string(data)
		} else if !isText && body != value.None {
			err = fmt.Errorf("a %s cannot be sent as it is: set body_format", body.TypeName())
		}
	}
	if err != nil {
		h.Fail("failed to parse body as "+format+": "+err.Error(), "elapsed", 0)
	}
	if kind != "" {
		o.Header = append([][2]string{{"Content-Type", kind}}, o.Header...)
	}
	if src := args.Src; src != "" {
		if len(h.Sources()) > 0 {
			src = h.SaveSource(0, "body")
		}
		info, err := h.Stat(src)
		if err != nil || !h.May(module.Read, src) {
			h.Fail("Unable to open source file "+src, "elapsed", 0)
		}
		o.BodySize, o.Body = info.Size, func() (io.ReadCloser, error) { return h.Open(src) }
	} else if content != "" || body != value.None {
		o.BodySize, o.Body = int64(len(content)), func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
	}
}

// urlencoded takes a dict, or a list of pairs. A value that is a list repeats its key.
func urlencoded(body value.Value) (string, error) {
	var entries []value.Entry
	switch body := body.(type) {
	case *value.Dict:
		entries = body.Entries()
	case *value.List:
		for _, item := range body.Items() {
			pair, _ := item.(*value.List)
			if pair.Len() != 2 {
				return "", errors.New("each item must be a pair of a key and a value")
			}
			entries = append(entries, value.Entry{Key: pair.Items()[0], Value: pair.Items()[1]})
		}
	default:
		return value.Text(body), nil
	}
	var pairs []string
	for _, e := range entries {
		members := []value.Value{e.Value}
		if list, ok := e.Value.(*value.List); ok {
			members = list.Items()
		} else if dict, ok := e.Value.(*value.Dict); ok {
			members = dict.Keys()
		}
		for _, member := range members {
			if member != value.None {
				pairs = append(pairs, url.QueryEscape(value.Text(e.Key))+"="+url.QueryEscape(value.Text(member)))
			}
		}
	}
	return strings.Join(pairs, "&"), nil
}

// multipartForm encodes the fields in the order of their names, which is also the order of the request's sources.
func multipartForm(h *module.Handle, body value.Value) (content, kind string, err error) {
	fields, ok := body.(*value.Dict)
	if !ok {
		return "", "", fmt.Errorf("Mapping is required, cannot be type %s", body.TypeName())
	}
	var out strings.Builder
	form, sources := multipart.NewWriter(&out), 0
	read := func(name string) (string, error) {
		if len(h.Sources()) > 0 {
			name = h.SaveSource(sources, "part")
			sources++
		}
		return h.ReadText(name)
	}
	byName := func(a, b value.Entry) int { return strings.Compare(value.Text(a.Key), value.Text(b.Key)) }
	for _, e := range slices.SortedFunc(slices.Values(fields.Entries()), byName) {
		header, data, err := formPart(value.Text(e.Key), e.Value, read)
		if err != nil {
			return "", "", err
		}
		part, _ := form.CreatePart(header) // a Builder takes every write
		_, _ = io.WriteString(part, data)
	}
	err = form.Close()
	return out.String(), form.FormDataContentType(), err
}

func formPart(name string, field value.Value, read func(string) (string, error)) (header textproto.MIMEHeader, data string, err error) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", "%0D", "\n", "%0A").Replace
	disposition := `form-data; name="` + quote(name) + `"`
	header = textproto.MIMEHeader{"Content-Type": {"text/plain"}, "Content-Disposition": {disposition}}
	details, isDict := field.(*value.Dict)
	if text, ok := field.(value.Str); ok {
		return header, text.Text, nil
	} else if !isDict {
		return nil, "", fmt.Errorf("value must be a string, or mapping, cannot be type %s", field.TypeName())
	}
	member := func(key string) string {
		if v := details.At(key); value.Truth(v) {
			return value.Text(v)
		}
		return ""
	}
	filename, data := member("filename"), member("content")
	guess, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(filename)), ";")
	if header.Set("Content-Type", quote(cmp.Or(member("mime_type"), guess, "application/octet-stream"))); filename != "" {
		header.Set("Content-Disposition", disposition+`; filename="`+quote(path.Base(filename))+`"`)
	}
	switch encoding := cmp.Or(member("multipart_encoding"), "base64"); {
	case data != "":
	case filename == "":
		err = errors.New("at least one of filename or content must be provided")
	case encoding == "7or8bit":
		data, err = read(filename)
		header.Set("Content-Transfer-Encoding", "8bit")
	case encoding == "base64":
		data, err = read(filename)
		data = base64Lines(data)
		header.Set("Content-Transfer-Encoding", "base64")
	default:
		err = errors.New("multipart_encoding must be one of base64, 7or8bit")
	}
	return header, data, err
}

func base64Lines(data string) string {
	var lines []byte
	for chunk := range slices.Chunk([]byte(data), 57) {
		lines = append(base64.StdEncoding.AppendEncode(lines, chunk), "\r\n"...)
	}
	return string(lines)
}
