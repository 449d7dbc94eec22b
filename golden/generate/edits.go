package generate

import "fmt"

// Edits returns a shell script that lays out the folder t, and a site.yml whose native modules edit it at random, with
// several tasks on one path. A task that makes no sense where the others have left things fails, and is ignored.
func Edits(seed uint64) (layOut string, files map[string]string) {
	d := NewDice(seed, 22)
	path := func() string {
		return "t/" + Pick(d, "a", "b", "dir", "dir/c", "dir/sub", "dir/sub/d", "link", "link/c", "new", "new/deep/e", "with space")
	}
	mode := func() string { return Pick(d, "0700", "0755", "4750", "u+w,g-r") }
	var tasks []any
	for i := range 6 + d.IntN(14) {
		text := fmt.Sprintln("text", i)
		task := Pick(d,
			Obj{"copy": Obj{"dest": path(), "content": text, "backup": d.Chance(30), "follow": d.Chance(50)}},
			Obj{"copy": Obj{"dest": path(), "src": "tree/", "mode": mode()}},
			Obj{"lineinfile": Obj{"path": path(), "line": fmt.Sprint("line ", i), "create": true}},
			Obj{"blockinfile": Obj{"path": path(), "block": text, "validate": "true %s"}},
			Obj{"replace": Obj{"path": path(), "regexp": "old", "replace": "new"}},
			Obj{"file": Obj{"path": path(), "state": "absent"}},
			Obj{"file": Obj{"path": path(), "state": "directory", "mode": mode(), "recurse": d.Chance(50)}},
			Obj{"file": Obj{"path": path(), "state": Pick(d, "file", "touch"), "mode": mode()}},
			Obj{"file": Obj{"path": path(), "state": "link", "src": Pick(d, "a", "dir", "nowhere"), "force": true, "follow": false}},
			Obj{"acl": Obj{"path": path(), "etype": "user", "entity": "1", "permissions": "rw", "state": Pick(d, "present", "present", "query"), "recursive": d.Chance(30)}},
		)
		task["ignore_errors"] = true
		tasks = append(tasks, task)
	}
	d.Save("site.yml", []any{Obj{"hosts": "localhost", "gather_facts": false, "tasks": tasks}})
	d.Files["tree/c"], d.Files["tree/sub/f"] = "from the tree\n", "so is this\n"
	return `mkdir -p t/dir/sub; cd t; for f in a b dir/c dir/sub/d 'with space'; do echo "old $f" >"$f"; done
head -c 300000 /dev/urandom >>b; ln -s dir link; chmod 640 a; chmod 2750 dir/sub; setfacl -m u:2:r dir/c; setfacl -d -m u:2:r dir/sub`, d.Files
}
