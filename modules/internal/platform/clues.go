package platform

import (
	"cmp"
	"strings"
)

// clues are the files that settle a distribution's name, in the order in which ansible-core 2.20
// believes them. refine reports whether the file is of that variety; without one, its presence is enough.
var clues = []struct {
	variety, file string
	refine        func(*Distribution, releaseFile) bool
}{
	{"Altlinux", "/etc/altlinux-release", refineBanner},
	{"OracleLinux", "/etc/oracle-release", refineBanner},
	{"Slackware", "/etc/slackware-version", refineSlackware},
	{"CentOS", "/etc/centos-release", refineCentOS},
	{"RedHat", "/etc/redhat-release", refineBanner},
	{"VMwareESX", "/etc/vmware-release", nil},
	{"OpenWrt", "/etc/openwrt_release", refineOpenWrt},
	{"Amazon", "/etc/os-release", refineAmazon},
	{"Amazon", "/etc/system-release", refineAmazon},
	{"Alpine", "/etc/alpine-release", refineAlpine},
	{"Archlinux", "/etc/arch-release", nil},
	{"Archlinux", "/etc/os-release", refineArch},
	{"SUSE", "/etc/os-release", refineSUSE},
	{"SUSE", "/etc/SuSE-release", refineOldSUSE},
	{"Debian", "/etc/os-release", refineDebian},
	{"Debian", "/etc/lsb-release", refineDebian},
	{"Mandriva", "/etc/lsb-release", func(_ *Distribution, f releaseFile) bool { return f.has("Mandriva") }},
	{"SMGL", "/etc/sourcemage-release", refineBanner},
	{"ClearLinux", "/usr/lib/os-release", refineClearLinux},
	{"Coreos", "/etc/coreos/update.conf", refineCoreOS},
	{"Flatcar", "/etc/os-release", refineFlatcar},
	{"NA", "/etc/os-release", refineOther},
}

// refineBanner reads a line such as "Rocky Linux release 9.3", whose first word names a rebuild.
func refineBanner(d *Distribution, f releaseFile) bool {
	marker := "Red Hat"
	switch d.Variety {
	case "Altlinux":
		marker = "ALT"
	case "OracleLinux":
		marker = "Oracle Linux"
	case "SMGL":
		marker = "Source Mage GNU/Linux"
	}
	if f.has(marker) {
		d.Marker = marker
	} else {
		d.Name = strings.Fields(f.text)[0]
	}
	return true
}

func refineSlackware(d *Distribution, f releaseFile) bool {
	d.Version = cmp.Or(firstNumber(f.text), d.Version)
	return f.has("Slackware")
}

func refineCentOS(d *Distribution, f releaseFile) bool {
	switch {
	case f.has("CentOS Stream"):
		d.Release = "Stream"
	case f.has("TencentOS Server"):
		d.Name = "TencentOS"
	default:
		return false
	}
	return true
}

func refineOpenWrt(d *Distribution, f releaseFile) bool {
	d.Version = cmp.Or(f.setting("DISTRIB_RELEASE"), d.Version)
	d.Release = cmp.Or(f.setting("DISTRIB_CODENAME"), d.Release)
	return f.has("OpenWrt")
}

func refineAmazon(d *Distribution, f releaseFile) bool {
	if !f.has("Amazon") {
		return false
	}
	if version := f.setting("VERSION_ID"); version != "" {
		d.setVersion(version)
		_, minor, _ := strings.Cut(version, ".")
		d.Minor = cmp.Or(minor, "NA")
	} else {
		d.setVersion(firstNumber(f.text))
	}
	return true
}

func refineAlpine(d *Distribution, f releaseFile) bool {
	d.Version = f.text
	return true
}

func refineArch(_ *Distribution, f releaseFile) bool { return f.has("Arch Linux") }

// refineSUSE gives the service pack as the release.
func refineSUSE(d *Distribution, f releaseFile) bool {
	lower := strings.ToLower(f.text)
	if !strings.Contains(lower, "suse") {
		return false
	}
	settings := parseSettings(f.text)
	d.Name = cmp.Or(settings["NAME"], d.Name)
	if version := settings["VERSION_ID"]; version != "" {
		d.setVersion(version)
		_, pack, _ := strings.Cut(version, ".")
		if strings.Contains(lower, "open") {
			d.Release = pack
		} else if strings.Contains(lower, "enterprise") {
			d.Release = cmp.Or(pack, "0")
		}
	}
	switch cmp.Or(settings["VARIANT_ID"], f.tree.LinkName("/etc/products.d/baseproduct")) {
	case "server-sap", "sles-sap", "SLES_SAP.prod":
		d.Name = "SLES_SAP"
	case "transactional", "SL-Micro.prod":
		d.Name = "SL-Micro"
	}
	return true
}

// refineOldSUSE reads the file that releases before 12 have in place of os-release.
func refineOldSUSE(d *Distribution, f releaseFile) bool {
	switch lower := strings.ToLower(f.text); {
	case !strings.Contains(lower, "suse"):
		return false
	case strings.Contains(lower, "open"):
		d.Name, d.Release = strings.Fields(f.text)[0], cmp.Or(f.setting("CODENAME"), d.Release)
	case strings.Contains(lower, "enterprise"):
		if f.has("Server") {
			d.Name = "SLES"
		} else if f.has("Desktop") {
			d.Name = "SLED"
		}
		if pack := f.setting("PATCHLEVEL"); pack != "" {
			d.Release, d.Version = pack, d.Version+"."+pack
		}
	}
	return true
}

func refineCoreOS(d *Distribution, f releaseFile) bool {
	if strings.HasPrefix(f.text, "GROUP=") {
		d.Release = f.setting("GROUP")
	}
	return d.ID == "coreos"
}

// debianDerivatives pairs a distribution with the words that give it away. The first match wins.
var debianDerivatives = []struct {
	name  string
	words []string
}{
	{"Debian", []string{"Debian", "Raspbian"}},
	{"Ubuntu", []string{"Ubuntu"}},
	{"SteamOS", []string{"SteamOS"}},
	{"Kali", []string{"Kali"}},
	{"Parrot", []string{"Parrot"}},
	{"Devuan", []string{"Devuan"}},
	{"Cumulus Linux", []string{"Cumulus"}},
	{"Linux Mint", []string{"Mint"}},
	{"Uos", []string{"UOS", "Uos", "uos"}},
	{"Deepin", []string{"Deepin", "deepin"}},
	{"Linux Mint Debian Edition", []string{"LMDE"}},
}

func refineDebian(d *Distribution, f releaseFile) bool {
	for _, derivative := range debianDerivatives {
		if !f.has(derivative.words...) {
			continue
		}
		d.Name = derivative.name
		switch d.Name {
		case "Debian":
			d.Release = cmp.Or(inBrackets(f.setting("PRETTY_NAME")), d.Release)
			if _, minor, _ := strings.Cut(f.tree.Text("/etc/debian_version"), "."); minor != "" && isDigit(minor[0]) {
				d.Minor, _, _ = strings.Cut(minor, ".")
			}
		case "Devuan":
			d.Release = cmp.Or(inBrackets(f.setting("PRETTY_NAME")), d.Release)
		case "Kali", "Parrot":
			d.Release = cmp.Or(f.setting("DISTRIB_RELEASE"), d.Release)
		case "Cumulus Linux":
			d.Release = cmp.Or(f.setting("VERSION"), d.Release)
		}
		return true
	}
	return false
}

func refineClearLinux(d *Distribution, f releaseFile) bool {
	d.Name, d.Release = f.setting("NAME"), f.setting("ID")
	return strings.Contains(d.Name, "Clear Linux")
}

func refineFlatcar(d *Distribution, f releaseFile) bool {
	d.setVersion(f.setting("VERSION"))
	return d.ID == "flatcar"
}

func refineOther(d *Distribution, f releaseFile) bool {
	d.Name = cmp.Or(f.setting("NAME"), d.Name)
	if d.Version == "NA" {
		d.Version = cmp.Or(f.setting("VERSION"), "NA")
	}
	return true
}
