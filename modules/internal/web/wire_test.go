package web

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

func readAnswer(text string) (string, error) {
	from := bufio.NewReader(strings.NewReader(text))
	answer, err := readHead(from)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(bodyOf(answer, http.MethodGet, from))
	return string(body), err
}

func TestShortAnswerFails(t *testing.T) {
	const chunked = "Transfer-Encoding: chunked\r\n\r\n"
	for _, rest := range []string{"Content-Length: 5\r\n\r\nfour", chunked, chunked + "5\r\nfour", chunked + "4\r\nfour\r\n"} {
		if body, err := readAnswer("HTTP/1.1 200 OK\r\n" + rest); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%q gave %q, %v", rest, body, err)
		}
	}
}

func TestEndlessHeaderFails(t *testing.T) {
	if _, err := readAnswer("HTTP/1.1 200 OK\r\n" + strings.Repeat("A: b\r\n", maxHead)); err == nil {
		t.Error("it was read whole")
	}
}

func TestHeaderCannotAddLines(t *testing.T) {
	for _, header := range []http.Header{{"A": {"b\r\nC: d"}}, {"A": {"b\nC: d"}}, {"A\r\nC": {"d"}}, {"A": {"b\r\n\r\n c"}}} {
		var sent strings.Builder
		if err := writeHead(&sent, http.MethodGet, "/", header); err == nil || sent.Len() > 0 {
			t.Errorf("%q was sent as %q", header, sent.String())
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n")
	f.Add(`../a%2F;b="c;d"; Domain=.x.y; Max-Age=0?#`)
	base := parseAddress("http://u:p@h.x.y:1/a/b?c")
	f.Fuzz(func(t *testing.T, text string) {
		if body, _ := readAnswer(text); len(body) > len(text) {
			t.Errorf("the body %q is longer than the answer", body)
		}
		next := base.resolve(escapeUnsendable(text))
		if resource := next.resource(); strings.ContainsAny(resource, " \r\n") {
			t.Errorf("%q would break the request line", resource)
		}
		parseCookie(next, Unescape(text))
	})
}
