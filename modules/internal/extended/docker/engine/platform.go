package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playc/ir/value"
)

// platform is what an image runs on, in the spelling that containerd prefers. Parts that are not known are empty.
type platform struct{ system, processor, variant string }

const (
	systems    = "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 solaris windows zos"
	processors = "386 amd64 amd64p32 arm armbe arm64 arm64be ppc64 ppc64le loong64 mips mipsle mips64 mips64le mips64p32 mips64p32le " +
		"ppc riscv riscv64 s390 s390x sparc sparc64 wasm"
)

func (p platform) String() string {
	return strings.Join(slices.DeleteFunc([]string{p.system, p.processor, p.variant}, func(part string) bool { return part == "" }), "/")
}

func newPlatform(system, processor, variant string) platform {
	p := platform{strings.ToLower(system), strings.ToLower(processor), strings.ToLower(variant)}
	if p.system == "macos" {
		p.system = "darwin"
	}
	switch p.processor {
	case "i386":
		p.processor, p.variant = "386", ""
	case "x86_64", "x86-64", "amd64":
		if p.processor = "amd64"; p.variant == "v1" {
			p.variant = ""
		}
	case "aarch64", "arm64":
		if p.processor = "arm64"; p.variant == "8" || p.variant == "v8" {
			p.variant = ""
		}
	case "armhf":
		p.processor, p.variant = "arm", "v7"
	case "armel":
		p.processor, p.variant = "arm", "v6"
	case "arm":
		if p.variant = cmp.Or(p.variant, "7"); len(p.variant) == 1 && strings.Contains("5678", p.variant) {
			p.variant = "v" + p.variant
		}
	}
	return p
}

// parsePlatform reads SYSTEM/PROCESSOR/VARIANT. A system or a processor alone is completed from host.
func parsePlatform(text string, host platform) (platform, error) {
	parts := strings.SplitN(text, "/", 3)
	if slices.ContainsFunc(parts, func(part string) bool {
		return part == "" || strings.ContainsFunc(part, func(r rune) bool { return !isWord(r) })
	}) {
		return platform{}, fmt.Errorf(`Invalid platform string "%s": a part is empty or has invalid characters`, text)
	}
	switch len(parts) {
	case 1:
		if p := newPlatform(text, host.processor, ""); slices.Contains(strings.Fields(systems), p.system) {
			return p, nil
		} else if p = newPlatform(host.system, text, ""); slices.Contains(strings.Fields(processors), p.processor) {
			return p, nil
		}
		return platform{}, fmt.Errorf(`Invalid platform string "%s": unknown OS or architecture`, text)
	case 2:
		p := newPlatform(parts[0], parts[1], "")
		if p.variant == "v7" {
			p.variant = ""
		}
		return p, nil
	}
	p := newPlatform(parts[0], parts[1], parts[2])
	if p.processor == "arm64" {
		p.variant = cmp.Or(p.variant, "v8")
	}
	return p, nil
}

// Platform completes what a task says of a platform.
func (e *Engine) Platform(text string) string {
	var host platform
	if !strings.Contains(text, "/") {
		host = platform{system: Text(e.Info(), "OSType"), processor: Text(e.Info(), "Architecture")}
	}
	p, err := parsePlatform(text, host)
	e.Checked(err, "Error while parsing platform parameer: ")
	return p.String()
}

// PlatformOf says what an image runs on.
func PlatformOf(image *value.Dict) string {
	return platform{Text(image, "Os"), Text(image, "Architecture"), Text(image, "Variant")}.String()
}

// SamePlatform reports whether two texts name one platform.
func SamePlatform(a, b string) bool {
	first, err1 := parsePlatform(a, platform{})
	second, err2 := parsePlatform(b, platform{})
	return a == b || err1 == nil && err2 == nil && first == second
}
