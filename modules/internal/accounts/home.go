package accounts

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// ensureHome makes the home of an account that has lost it, or never had one.
func (e userEditor) ensureHome(user *module.User) {
	home := cmp.Or(e.args.Home.V, user.Home)
	if !e.args.CreateHome || e.Exists(home) {
		return
	}
	if e.changed = true; !e.Check {
		e.makeHome(home)
		e.giveHome(home, user)
	}
}

func (e userEditor) makeHome(home string) {
	e.Must(e.MkdirAll(home, 0o777))
	if skeleton := cmp.Or(e.Word(e.args.Skeleton.V), "/etc/skel"); e.IsDir(skeleton) {
		e.copyFolder(skeleton, home)
	}
	e.Must(e.Chmod(home, homeMode(platform.Root.Lines("/etc/login.defs"))))
}

func homeMode(loginDefs []string) uint32 {
	mode := uint32(0o755)
	for _, line := range loginDefs {
		words := strings.Fields(line)
		if len(words) != 2 {
			continue
		}
		if bits, err := strconv.ParseUint(words[1], 8, 12); err == nil && words[0] == "HOME_MODE" {
			return uint32(bits)
		} else if err == nil && words[0] == "UMASK" {
			mode = 0o777 &^ uint32(bits)
		}
	}
	return mode
}

func (e userEditor) copyFolder(from, to string) {
	entries, err := e.ReadDir(from)
	e.Must(err)
	for _, entry := range entries {
		source, target := from+"/"+entry.Name(), to+"/"+entry.Name()
		info, err := e.Lstat(source)
		e.Must(err)
		switch {
		case info.IsLink():
			link, err := e.Readlink(source)
			e.Must(err)
			e.Must(e.Symlink(link, target))
		case info.IsDir():
			e.Must(e.Mkdir(target, 0o700))
			e.copyFolder(source, target)
			e.Must(e.Chmod(target, info.Perm()))
		case info.IsRegular():
			e.Must(e.copyFile(source, target))
			e.Must(e.Chmod(target, info.Perm()))
		}
	}
}

func (e userEditor) copyFile(from, to string) error {
	source, err := e.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := e.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// giveHome hands a folder over after what is in it, so that the user cannot swap in a link meanwhile.
func (e userEditor) giveHome(dir string, user *module.User) {
	entries, err := e.ReadDir(dir)
	e.Must(err)
	for _, entry := range entries {
		if name := dir + "/" + entry.Name(); entry.IsDir() {
			e.giveHome(name, user)
		} else {
			e.Must(e.Lchown(name, user.UID, user.GID))
		}
	}
	e.Must(e.Lchown(dir, user.UID, user.GID))
}

func (e userEditor) ensureKey(user *module.User, result *value.Dict) {
	file := cmp.Or(e.args.SSHKeyFile, ".ssh/id_"+e.args.SSHKeyType)
	if !path.IsAbs(file) {
		if !e.Exists(user.Home) && !e.Check {
			e.Fail("User "+e.name+" home directory does not exist", "name", e.name, "rc", 1)
		}
		file = path.Join(user.Home, file)
	}
	if exists := e.Exists(file) || e.Exists(file+".pub"); exists && !e.args.Force {
		e.Warn(`Found existing ssh key file "` + file + `", no force, so skipping ssh-keygen generation`)
	} else if e.changed = true; !e.Check {
		e.generateKey(file, user)
	}
	fingerprint, public := "", value.None
	if e.Exists(file) {
		out := e.Query(e.Require("ssh-keygen"), "-l", "-f", file)
		fingerprint = strings.TrimSpace(cmp.Or(out.Stdout, out.Stderr))
	}
	if text, err := e.ReadText(file + ".pub"); err == nil {
		public = value.String(strings.TrimSpace(text))
	}
	module.Add(result, "ssh_fingerprint", fingerprint, "ssh_key_file", file, "ssh_public_key", public)
}

// generateKey makes the pair in the private folder, so that a failure leaves the old one whole.
func (e userEditor) generateKey(file string, user *module.User) {
	fresh, comment := e.TempDir()+"/key", "ansible-generated on "+platform.Uname().Node
	if e.args.SSHKeyComment.Given {
		comment = e.Word(e.args.SSHKeyComment.V)
	}
	keygen := module.Command{Args: []string{e.Require("ssh-keygen"), "-q", "-t", e.args.SSHKeyType, "-C", comment, "-f", fresh}}
	if e.args.SSHKeyBits > 0 {
		keygen.Args = append(keygen.Args, "-b", strconv.Itoa(e.args.SSHKeyBits))
	}
	// With no terminal and no helper to ask, ssh-keygen reads the passphrase twice from its input.
	keygen.Stdin, keygen.Env = strings.Repeat(e.args.SSHKeyPassphrase+"\n", 2), []string{"SSH_ASKPASS_REQUIRE=never", "DISPLAY="}
	if out := e.Run(keygen); out.Code != 0 {
		e.Fail(out.Stderr, "name", e.name, "rc", out.Code)
	}
	if dir := path.Dir(file); !e.Exists(dir) {
		e.Must(e.Mkdir(dir, 0o700))
		e.Must(e.Lchown(dir, user.UID, user.GID))
	}
	for _, half := range [...]struct{ suffix, mode string }{{"", "0600"}, {".pub", "0644"}} {
		key, err := e.ReadText(fresh + half.suffix)
		e.Must(err)
		owned := module.Attributes{Owner: strconv.Itoa(user.UID), Group: strconv.Itoa(user.GID), Mode: half.mode}
		e.Must(e.Replace(file+half.suffix, strings.NewReader(key), module.Replacement{Attributes: owned}))
	}
}
