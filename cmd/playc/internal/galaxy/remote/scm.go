package remote

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"playc/builtins/gate"
)

// Clone checks out a revision, or the default one if that is "", of a git or hg repository into a new folder.
func (c *Client) Clone(ctx context.Context, scm, address, revision, dir string) error {
	if strings.HasPrefix(revision, "-") {
		return fmt.Errorf("%q is not a revision", revision)
	}
	clone, checkout := []string{"clone", "--quiet"}, []string{"checkout", "--quiet", revision, "--"}
	switch scm {
	case "git":
		if c.Insecure {
			clone = append(clone, "-c", "http.sslVerify=false")
		}
	case "hg":
		if checkout = []string{"update", "--rev", revision}; c.Insecure {
			clone = append(clone, "--insecure")
		}
	default:
		return fmt.Errorf("scm %s is not supported; use git or hg", scm)
	}
	if err := c.run(ctx, "", address, scm, append(clone, "--", address, dir)...); err != nil || revision == "" || revision == "HEAD" {
		return err
	}
	return c.run(ctx, dir, address, scm, checkout...)
}

// Export writes what Clone has checked out to a tar file, without the repository's own data.
func (c *Client) Export(ctx context.Context, scm, dir, archive string) error {
	if scm == "hg" {
		return c.run(ctx, dir, dir, scm, "archive", "--type", "tar", "--prefix", "role", archive)
	}
	return c.run(ctx, dir, dir, scm, "archive", "--format=tar", "--output", archive, "HEAD")
}

func (c *Client) run(ctx context.Context, dir, address, program string, args ...string) error {
	cmd := gate.Command(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, c.Environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		said := strings.ReplaceAll(strings.TrimSpace(string(output)), address, Redacted(address))
		return fmt.Errorf("%s %s failed for %s: %s", program, args[0], Redacted(address), cmp.Or(said, err.Error()))
	}
	return nil
}
