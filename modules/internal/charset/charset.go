// Package charset converts a file's bytes to text and back. The encodings of East Asia have
// tables too large for the agent, so whatever it lacks is left to the host's iconv.
package charset

import (
	"errors"
	"fmt"
	"strings"

	"playc/ir/value/pystr"
	"playc/modules/module"
)

// ErrUnknown is an encoding that neither playc nor the host's iconv has.
var ErrUnknown = errors.New("unknown encoding")

// Decode returns the text that data encodes. In UTF-8 it keeps bytes that are not valid.
func Decode(h *module.Handle, data, encoding string) (string, error) {
	if builtIn(encoding) {
		return pystr.Decode(data, encoding)
	}
	return iconv(h, data, encoding, "-f", "-t")
}

// Encode returns the bytes for text.
func Encode(h *module.Handle, text, encoding string) (string, error) {
	if builtIn(encoding) {
		return pystr.Encode(text, encoding)
	}
	data, err := iconv(h, text, encoding, "-t", "-f")
	// musl's iconv writes a star for a character that the encoding lacks, and succeeds.
	if err == nil && strings.Count(data, "*") > strings.Count(text, "*") {
		if again, _ := Decode(h, data, encoding); again != text {
			return "", fmt.Errorf("the text does not fit the encoding %s", encoding)
		}
	}
	return data, err
}

func builtIn(encoding string) bool {
	_, err := pystr.Decode("", encoding)
	return err == nil
}

// iconv gives the encoding to one of its options, and UTF-8 to the other.
func iconv(h *module.Handle, data, encoding, foreign, own string) (string, error) {
	c := module.Command{Args: []string{"iconv", foreign, strings.ReplaceAll(encoding, "_", "-"), own, "UTF-8"}, Effect: module.Reads}
	if out, err := h.TryRun(c); err != nil || out.Code != 0 {
		return "", fmt.Errorf("%w: %s", ErrUnknown, encoding)
	}
	c.Stdin = data
	out := h.Run(c)
	if out.Code != 0 {
		return "", fmt.Errorf("the text does not fit the encoding %s: %s", encoding, strings.TrimSpace(out.Stderr))
	}
	return out.Stdout, nil
}
