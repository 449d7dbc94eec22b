package survey

import (
	"errors"
	"io"
	"os"
	"slices"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/finding"
	"playc/parse/vault"
)

// unread are the files that count as empty.
type unread struct {
	outside   []string            // of the bounds
	sealed    []string            // vaults that no password opens
	templates []string            // the same, where they hold no variables
	needed    map[string]bool     // a run is sure to load them
	of        map[string][]string // the sealed files of a host or a group
	unsure    bool                // what is being loaded is not known to be needed
}

func newUnread() unread { return unread{needed: map[string]bool{}, of: map[string][]string{}} }

func (u *unread) addOutside(path string) {
	if !slices.Contains(u.outside, path) && path != os.DevNull {
		u.outside = append(u.outside, path)
	}
}

func (u *unread) addSealed(path string) {
	u.sealed, u.needed[path] = append(u.sealed, path), !u.unsure
}

// inCase runs load, which reads files that a run may not need, and returns the sealed ones among them.
func (u *unread) inCase(load func()) []string {
	before := len(u.sealed)
	u.unsure = true
	load()
	u.unsure = false
	return u.sealed[before:]
}

// undecryptable says why an inline vault stays closed, if there is any password to try.
func (s *Survey) undecryptable(v *value.Vaulted) (sure bool, cause error) {
	if len(s.Keyring.Secrets()) == 0 {
		return false, nil
	}
	_, err := s.Files.Decrypt([]byte(v.Ciphertext))
	return errors.Is(err, vault.ErrFormat) || !s.LacksPasswords, err
}

// Unread returns one finding for the files that lie outside the project, and one for each vault that the given passwords do not open.
// Where there is no password at all, it only warns.
func (s *Survey) Unread(playbook string) (found []*finding.Finding) {
	for _, path := range s.unread.outside {
		d := s.bounds.Refusal(path)
		d.Name, d.Severity, d.Pos = finding.UnfollowedInclude, diag.Warning, diag.Pos{File: s.app.Config.Path(playbook)}
		if found == nil {
			found = append(found, &finding.Finding{Diagnostic: *d, Subject: "outside the project"})
		} else if note := (diag.Note{Text: d.Text}); d.Text != found[0].Text && !slices.Contains(found[0].Notes, note) {
			found[0].Notes = append(found[0].Notes, note)
		}
	}
	for _, path := range slices.Concat(s.unread.sealed, s.unread.templates) {
		if len(s.Keyring.Secrets()) == 0 {
			s.warnOfSealed(path)
			continue
		}
		d := diag.Warnf(diag.Pos{File: path}, "none of the given passwords opens this vault")
		if d.Name, d.Hint = finding.UndecryptableVault, "give its password, or rekey it"; s.unread.needed[path] && !s.LacksPasswords {
			d.Severity = diag.Error
		}
		found = append(found, &finding.Finding{Diagnostic: *d})
	}
	return found
}

// Soften makes a warning of each missing handler if files were left unread, since it may be in one of them.
func (s *Survey) Soften(findings []*finding.Finding) {
	for _, f := range findings {
		if f.Name == finding.MissingHandler && len(s.unread.outside) > 0 {
			f.Severity = diag.Warning
		}
	}
}

func (s *Survey) warnOfSealed(path string) {
	s.app.Display.Report(diag.Warnf(diag.Pos{}, "No password opens the vault %s, so its variables are not known.", path))
}

// WarnOfUnread is for a command that has no findings.
func (s *Survey) WarnOfUnread() {
	for _, path := range s.unread.outside {
		d := s.bounds.Refusal(path)
		d.Severity = diag.Warning
		s.app.Display.Report(d)
	}
	for _, path := range s.unread.sealed {
		s.warnOfSealed(path)
	}
}

// sends tries a file that a task sends to a host, if it is a vault. Others can be large, and are not read.
func (s *Survey) sends(path string, sure bool) {
	const header = "$ANSIBLE_VAULT"
	if info, err := os.Stat(path); !s.bounds.Holds(path) || err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	start := make([]byte, len(header))
	if _, _ = io.ReadFull(file, start); string(start) == header { // a shorter file is no vault
		if _, _, err := s.Files.ReadSecret(path); err != nil && !slices.Contains(s.unread.templates, path) {
			s.unread.templates = append(s.unread.templates, path)
		}
		s.unread.needed[path] = s.unread.needed[path] || sure
	}
}
