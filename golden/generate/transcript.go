package generate

import (
	"regexp"
	"strings"
)

var (
	noticeLine     = regexp.MustCompile(`^\[(ERROR|WARNING|DEPRECATION WARNING)\]`)
	transcriptLine = regexp.MustCompile(`^((ok|changed|skipping|fatal|failed|included): |\.\.\.ignoring|FAILED - RETRYING|(PLAY|TASK|RUNNING HANDLER|NO MORE HOSTS)\b.*\*\*\*)`)
)

// Transcript is what a run has printed, less the errors and warnings, whose wording is each engine's own.
func Transcript(printed string) string {
	var kept strings.Builder
	inNotice := false
	for line := range strings.Lines(printed) {
		inNotice = noticeLine.MatchString(line) || inNotice && !transcriptLine.MatchString(line)
		if !inNotice && strings.TrimSpace(line) != "" {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
