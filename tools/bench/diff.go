//go:build linux

package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"playc/golden/generate"
)

// diffContenders are playc diff over two revisions, and the reference's syntax check of one.
func diffContenders(opts options, env []string) []*contender {
	field := []*contender{{name: engine, argv: []string{"env", "-C", "fleet", opts.engine, "diff", "-i", "hosts", "site.yml"}, env: env}}
	if !opts.alone {
		field = append(field, &contender{name: "reference", argv: []string{"env", "-C", "fleet", opts.reference + "/ansible-playbook", "--syntax-check", "-i", "hosts", "site.yml"}, env: env})
	}
	return field
}

// writeFleet commits ten roles of twenty tasks and two templates each, of which one differs for each host.
// In the working tree, a default that reaches each kind of template has changed.
func writeFleet(hosts int) error {
	const roles, groups = 10, 10
	files := map[string]string{"site.yml": "- hosts: all\n  become: true\n  roles:\n"}
	var inventory strings.Builder
	for g := range groups {
		fmt.Fprintf(&inventory, "[zone%d]\n", g)
		for n := g; n < hosts; n += groups {
			fmt.Fprintf(&inventory, "node%05d ansible_host=10.0.%d.%d\n", n, n/250, n%250)
		}
		files[fmt.Sprintf("group_vars/zone%d.yml", g)] = fmt.Sprintf("zone: z%d\napp%[1]d_workers: 16\n", g)
	}
	files["hosts"] = inventory.String()
	for r := range roles {
		name := fmt.Sprint("app", r)
		files["site.yml"] += "    - " + name + "\n"
		for path, text := range roleFiles {
			files["roles/"+name+"/"+path] = strings.ReplaceAll(text, "APP", name)
		}
	}
	dir := filepath.Join(workDir, "fleet")
	return errors.Join(shell("rm -rf %s", dir), generate.Write(dir, files), shell(`cd %s; git init -q; git add .
		git -c user.name=bench -c user.email=bench@localhost commit -qm first
		sed -i 's/workers: 4/workers: 8/' roles/app3/defaults/main.yml`, dir))
}

var roleFiles = map[string]string{
	"defaults/main.yml": "APP_root: /srv/APP\nAPP_workers: 4\nAPP_port: 8080\nAPP_packages: [APP, APP-tools]\nAPP_limits: {files: 4096, processes: 512}\n",
	"handlers/main.yml": "- {name: Restart APP, service: {name: APP, state: restarted}}\n",
	"files/APP.service": "[Service]\nExecStart=/usr/bin/APP\n",
	"templates/main.conf.j2": `name = {{ inventory_hostname }}
listen = {{ ansible_host }}:{{ APP_port }}
zone = {{ zone }}
workers = {{ APP_workers }}
root = {{ APP_root }}
{% if ansible_os_family == 'Debian' %}
user = www-data
{% endif %}
`,
	"templates/limits.conf.j2": "{% for name, limit in APP_limits | dictsort %}\n{{ name }} = {{ limit * APP_workers }}\n{% endfor %}\n",
	"tasks/main.yml": `- {name: Install, package: {name: "{{ APP_packages }}"}}
- {name: Update the cache, apt: {update_cache: true}, when: ansible_os_family == 'Debian'}
- {name: Group, group: {name: APP}}
- {name: User, user: {name: APP, group: APP, home: "{{ APP_root }}"}}
- {name: Folders, file: {path: "{{ APP_root }}/{{ item }}", state: directory}, loop: [etc, log, run]}
- {name: Configuration, template: {src: main.conf.j2, dest: "{{ APP_root }}/etc/main.conf"}, notify: Restart APP}
- {name: Limits, template: {src: limits.conf.j2, dest: "{{ APP_root }}/etc/limits.conf"}, notify: Restart APP}
- {name: Unit, copy: {src: APP.service, dest: /etc/systemd/system/APP.service}}
- {name: Zone, copy: {content: "{{ zone }}\n", dest: "{{ APP_root }}/etc/zone"}}
- {name: Port, lineinfile: {path: /etc/services, line: "APP {{ APP_port }}/tcp"}}
- {name: Look for the key, stat: {path: "{{ APP_root }}/key"}, register: APP_key}
- {name: Make the key, command: "APP keygen {{ APP_root }}/key", when: not APP_key.stat.exists}
- {name: Protect the key, file: {path: "{{ APP_root }}/key", mode: "0600"}}
- {name: Note the address, set_fact: {APP_url: "http://localhost:{{ APP_port }}"}}
- {name: Link, file: {src: "{{ APP_root }}/log", dest: /var/log/APP, state: link}}
- {name: Rotate, cron: {name: APP, job: "APP rotate", hour: "3"}}
- {name: Remove the old file, file: {path: /etc/APP.conf, state: absent}}
- {name: Start, service: {name: APP, state: started, enabled: true}}
- {name: Wait, wait_for: {port: "{{ APP_port }}"}}
- {name: Ask, uri: {url: "{{ APP_url }}/health"}}
`,
}
