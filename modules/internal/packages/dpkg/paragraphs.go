package dpkg

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"os"
	"unsafe"
)

// Paragraphs calls visit with each piece of text that an empty line ends. The text holds only until visit returns:
// memory for a whole file costs more than to parse it.
func Paragraphs(source io.Reader, visit func(text string)) error {
	scanner := bufio.NewScanner(source)
	scanner.Buffer(make([]byte, 32<<10), math.MaxInt)
	scanner.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		if end := bytes.Index(data, []byte("\n\n")); end >= 0 {
			return end + 2, data[:end], nil
		} else if atEnd && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	for scanner.Scan() {
		text := scanner.Bytes()
		visit(unsafe.String(unsafe.SliceData(text), len(text)))
	}
	return scanner.Err()
}

// ReadParagraphs is Paragraphs for a file.
func ReadParagraphs(name string, visit func(text string)) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return Paragraphs(file, visit)
}

// arena copies many short strings into a few blocks.
type arena []byte

func (a *arena) keep(text string) string {
	if len(text) > cap(*a)-len(*a) {
		*a = make([]byte, 0, max(len(text), 16<<10))
	}
	start := len(*a)
	*a = append(*a, text...)
	return unsafe.String(unsafe.SliceData((*a)[start:]), len(text))
}
