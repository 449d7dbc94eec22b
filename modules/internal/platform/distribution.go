package platform

import (
	"cmp"
	"slices"
	"strings"
)

// Distribution names an operating system as the reference's facts do. What is not known is "NA".
type Distribution struct {
	Name    string // such as Ubuntu or RedHat
	ID      string // as in os-release, such as ubuntu or rhel
	Version string
	Major   string
	Minor   string // "" where the reference gives none
	Release string

	File    string // the file that settled the name, if any
	Variety string // the kind of that file
	Marker  string // the words in it that settled the name, if any
	Parsed  bool   // false where the file's presence was enough
}

// families lists, by os_family, the distributions whose own name differs from it.
var families = []struct {
	name    string
	members []string
}{
	{"Debian", []string{"Cumulus Linux", "Deepin", "Devuan", "KDE neon", "Kali", "Linux Mint", "Linux Mint Debian Edition", "Neon",
		"OSMC", "Pardus GNU/Linux", "Parrot", "Pop!_OS", "Raspbian", "SteamOS", "Ubuntu", "Univention Corporate Server", "Uos"}},
	{"RedHat", []string{"Alibaba", "AlmaLinux", "Amazon", "Amzn", "Ascendos", "CentOS", "CloudLinux", "EulerOS", "EuroLinux", "Fedora",
		"Kylin Linux Advanced Server", "MIRACLE", "OEL", "OVS", "OracleLinux", "PSBM", "RHEL", "Rocky", "SLC", "Scientific",
		"TencentOS", "Virtuozzo", "XenServer", "openEuler"}},
	{"Suse", []string{"ALP-Dolomite", "SL-Micro", "SLED", "SLES", "SLES_SAP", "SUSE_LINUX", "SuSE", "openSUSE", "openSUSE Leap",
		"openSUSE MicroOS", "openSUSE Tumbleweed"}},
	{"Archlinux", []string{"Antergos", "Manjaro"}},
	{"Gentoo", []string{"Funtoo"}},
	{"Mandrake", []string{"Mandriva"}},
	{"ClearLinux", []string{"Clear Linux Mix", "Clear Linux OS"}},
	{"Darwin", []string{"MacOSX"}},
}

// Family is the os_family fact.
func (d Distribution) Family() string {
	for _, family := range families {
		if slices.Contains(family.members, d.Name) {
			return family.name
		}
	}
	return d.Name
}

// Distribution identifies the Linux system in the tree.
func (t Tree) Distribution() Distribution {
	release := t.osRelease()
	d := t.guess(release)
	for _, clue := range clues {
		text := release.text
		if clue.file != "/etc/os-release" {
			raw, ok := t.Raw(clue.file)
			if ok && clue.refine == nil {
				d.Name, d.File, d.Variety = clue.variety, clue.file, clue.variety
				break
			}
			text = strings.TrimSpace(raw)
		}
		if text == "" {
			continue
		}
		refined := d
		refined.Name, refined.File, refined.Variety, refined.Parsed = clue.variety, clue.file, clue.variety, true
		if clue.refine(&refined, releaseFile{t, text}) {
			return refined
		}
	}
	return d
}

// releaseFile is the content of a file that describes the system.
type releaseFile struct {
	tree Tree
	text string
}

func (f releaseFile) has(words ...string) bool  { return ContainsAny(f.text, words...) }
func (f releaseFile) setting(key string) string { return parseSettings(f.text)[key] }

func (t Tree) osRelease() releaseFile {
	text := t.Text("/etc/os-release")
	if text == "" {
		text = t.Text("/usr/lib/os-release")
	}
	return releaseFile{t, text}
}

// guess reads what os-release, lsb-release and the vendor's one-line banner agree to tell.
func (t Tree) guess(release releaseFile) Distribution {
	system := parseSettings(release.text)
	lsb := t.Settings("/etc/lsb-release")
	var vendor, banner string
	for _, vendor = range [...]string{"centos", "redhat", "SuSE", "sourcemage", ""} {
		if banner, _, _ = strings.Cut(t.Text("/etc/"+vendor+"-release"), "\n"); banner != "" {
			break
		}
	}
	d := Distribution{ID: strings.ToLower(cmp.Or(system["ID"], lsb["DISTRIB_ID"], vendor))}
	d.Name = "OtherLinux"
	if d.ID != "" {
		d.Name = strings.ToUpper(d.ID[:1]) + d.ID[1:]
	}

	version := cmp.Or(system["VERSION_ID"], lsb["DISTRIB_RELEASE"], firstNumber(banner), firstNumber(system["PRETTY_NAME"]))
	switch d.ID {
	case "debian":
		version = finer(version, t.Text("/etc/debian_version"))
	case "centos":
		parts := strings.Split(finer(version, firstNumber(banner)), ".")
		version = strings.Join(parts[:min(2, len(parts))], ".")
	}
	d.setVersion(cmp.Or(version, "NA"))

	codename, ok := system["VERSION_CODENAME"]
	if !ok {
		codename, ok = system["UBUNTU_CODENAME"]
	}
	if !ok {
		_, afterComma, _ := strings.Cut(system["VERSION"], ",")
		codename = cmp.Or(inBrackets(system["VERSION"]), strings.TrimSpace(afterComma), lsb["DISTRIB_CODENAME"], inBrackets(banner), "NA")
	}
	d.Release = codename
	return d
}

func (d *Distribution) setVersion(version string) {
	if version != "" {
		d.Version = version
		d.Major, _, _ = strings.Cut(version, ".")
	}
}

// finer returns the version that has more parts, and the first if they have as many.
func finer(first, second string) string {
	if first == "" || strings.Count(second, ".") > strings.Count(first, ".") {
		return second
	}
	return first
}

func firstNumber(text string) string {
	for word := range strings.FieldsSeq(text) {
		if isDigit(word[0]) {
			return word
		}
	}
	return ""
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// inBrackets returns the name in text such as "9.3 (Blue Onyx)".
func inBrackets(text string) string {
	_, rest, _ := strings.Cut(text, "(")
	name, _, closed := strings.Cut(rest, ")")
	if !closed || strings.ContainsAny(name, "0123456789") {
		return ""
	}
	return name
}
