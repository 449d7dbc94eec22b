package module

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"playc/ir/value"
)

const labelXattr = "security.selinux"

// SELinuxEnabled reports whether the host runs SELinux, enforcing or not.
func (h *Handle) SELinuxEnabled() bool { return selinuxEnabled() }

func selinuxEnabled() bool { return access("/sys/fs/selinux/enforce", 0) }

// SELinuxLabel is LabelOf, from the request's folder.
func (h *Handle) SELinuxLabel(name string) string { return LabelOf(h.locate(name)) }

// LabelOf returns the label of a file, or of a link itself. It is "" without SELinux.
func LabelOf(path string) string {
	if !selinuxEnabled() {
		return ""
	}
	label, _ := getXattr(path, labelXattr)
	return strings.TrimRight(string(label), "\x00")
}

// defaultLabel asks the policy, which only libselinux can read in full.
func (h *Handle) defaultLabel(name string) (label [4]string) {
	if program := h.Which("matchpathcon"); program != "" {
		out := h.Query(program, "-n", h.Abs(name))
		if parts := strings.SplitN(strings.TrimSpace(out.Stdout), ":", 4); out.Code == 0 && len(parts) >= 3 {
			copy(label[:], parts)
		}
	}
	return label
}

// RestoreLabel gives a file the label that the policy has for its path.
func (h *Handle) RestoreLabel(name string) {
	if h.SELinuxEnabled() {
		h.setLabel(name, h.defaultLabel(name), nil)
	}
}

func (h *Handle) setLabel(name string, want [4]string, diff *value.Dict) bool {
	if want == [4]string{} {
		return false
	}
	label := h.SELinuxLabel(name)
	if label == "" {
		return false
	}
	var defaults [4]string
	if slices.Contains(want[:], "_default") {
		h.Require("matchpathcon")
		defaults = h.defaultLabel(name)
	}
	have := strings.SplitN(label, ":", 4)
	merged := mergeLabel(have, want, defaults)
	if slices.Equal(have, merged) {
		return false
	}
	if !h.Check {
		err := setXattr(h.writable(name, 0), labelXattr, []byte(strings.Join(merged, ":")+"\x00"))
		if errors.Is(err, syscall.ENOTSUP) {
			return false // NFS, FAT and the like have one label for the whole mount
		} else if err != nil {
			h.Fail("invalid selinux context: "+ErrorText(err), "path", name, "new_context", merged, "cur_context", have)
		}
	}
	NoteDifference(diff, "secontext", have, merged)
	return true
}

func mergeLabel(have []string, want, defaults [4]string) []string {
	merged := slices.Clone(have)
	for i := range merged {
		if want[i] == "_default" {
			want[i] = defaults[i]
		}
		if want[i] != "" {
			merged[i] = want[i]
		}
	}
	return merged
}
