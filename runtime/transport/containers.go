package transport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playc/runtime/transport/internal/conn"
)

// Each of these connections is a local program that runs a shell somewhere else, on its own standard streams.

var (
	dockerHost       = option{vars: "ansible_host ansible_docker_host"}
	dockerUser       = option{vars: "ansible_user ansible_docker_user", key: "remote_user", setting: "DEFAULT_REMOTE_USER"}
	dockerArgs       = option{vars: "ansible_docker_extra_args", ini: "docker_connection.extra_cli_args"}
	dockerEnv        = option{vars: "ansible_docker_extra_env"}
	dockerFolder     = option{vars: "ansible_docker_working_dir", env: "ANSIBLE_DOCKER_WORKING_DIR", ini: "docker_connection.working_dir"}
	dockerPrivileged = option{vars: "ansible_docker_privileged", env: "ANSIBLE_DOCKER_PRIVILEGED", ini: "docker_connection.privileged"}

	podmanHost   = option{vars: "ansible_host ansible_podman_host"}
	podmanUser   = option{vars: "ansible_user", key: "remote_user", setting: "DEFAULT_REMOTE_USER"}
	podmanExe    = option{vars: "ansible_podman_executable", env: "ANSIBLE_PODMAN_EXECUTABLE", ini: "defaults.podman_executable", fallback: "podman"}
	podmanArgs   = option{vars: "ansible_podman_extra_args", env: "ANSIBLE_PODMAN_EXTRA_ARGS", ini: "defaults.podman_extra_args"}
	podmanEnv    = option{vars: "ansible_podman_extra_env"}
	podmanFolder = option{vars: "ansible_podman_working_directory"}

	plainHost = option{vars: "ansible_host"}
	chrootExe = option{vars: "ansible_chroot_exe", env: "ANSIBLE_CHROOT_EXE", ini: "chroot_connection.exe", fallback: "chroot"}

	kubectlPod       = option{vars: "ansible_kubectl_pod", env: "K8S_AUTH_POD"}
	kubectlContainer = option{vars: "ansible_kubectl_container", env: "K8S_AUTH_CONTAINER"}
	kubectlArgs      = option{vars: "ansible_kubectl_extra_args", env: "K8S_AUTH_EXTRA_ARGS"}
	kubectlEnv       = option{vars: "ansible_kubectl_local_env_vars"}
	kubectlConfig    = option{vars: "ansible_kubectl_kubeconfig ansible_kubectl_config", env: "K8S_AUTH_KUBECONFIG"}
	kubectlVerify    = option{vars: "ansible_kubectl_verify_ssl ansible_kubectl_validate_certs", env: "K8S_AUTH_VERIFY_SSL"}
	kubectlUser      = option{vars: "ansible_kubectl_username ansible_kubectl_user", env: "K8S_AUTH_USERNAME"}
	kubectlPassword  = option{vars: "ansible_kubectl_password", env: "K8S_AUTH_PASSWORD"}
	kubectlToken     = option{vars: "ansible_kubectl_token ansible_kubectl_api_key", env: "K8S_AUTH_TOKEN K8S_AUTH_API_KEY"}
	kubectlFlags     = []struct {
		flag string
		option
	}{
		{"--namespace", option{vars: "ansible_kubectl_namespace", env: "K8S_AUTH_NAMESPACE"}},
		{"--context", option{vars: "ansible_kubectl_context", env: "K8S_AUTH_CONTEXT"}},
		{"--server", option{vars: "ansible_kubectl_host ansible_kubectl_server", env: "K8S_AUTH_HOST K8S_AUTH_SERVER"}},
		{"--client-certificate", option{vars: "ansible_kubectl_cert_file ansible_kubectl_client_cert", env: "K8S_AUTH_CERT_FILE"}},
		{"--client-key", option{vars: "ansible_kubectl_key_file ansible_kubectl_client_key", env: "K8S_AUTH_KEY_FILE"}},
		{"--certificate-authority", option{vars: "ansible_kubectl_ssl_ca_cert ansible_kubectl_ca_cert", env: "K8S_AUTH_SSL_CA_CERT"}},
	}
)

// operand returns a container's name, or the host's, after checking that no program will take it for an option.
func (r *reader) operand(name string) string {
	name = cmp.Or(name, r.Host)
	if strings.HasPrefix(name, "-") && r.err == nil {
		r.err = fmt.Errorf("the host's address %q would be taken for an option", name)
	}
	return name
}

// flagged puts flag before each of the texts that is not empty.
func flagged(flag string, texts ...string) []string {
	var args []string
	for _, text := range texts {
		if text != "" {
			args = append(args, flag, text)
		}
	}
	return args
}

func readDocker(r *reader, l *login) string {
	name := r.operand(r.text(&dockerHost))
	l.user = r.text(&dockerUser)
	args := slices.Concat([]string{"docker"}, r.words(&dockerArgs), []string{"exec"},
		flagged("-u", l.user), flagged("--env", r.environment(&dockerEnv)...), flagged("--workdir", r.text(&dockerFolder)))
	if r.bool(&dockerPrivileged) {
		args = append(args, "--privileged")
	}
	l.program.Args = conn.Join(append(args, "-i", name, l.shell, "-c")...)
	return name
}

func readPodman(r *reader, l *login) string {
	name := r.operand(r.text(&podmanHost))
	l.user = r.text(&podmanUser)
	l.program.Args = conn.Join(slices.Concat([]string{r.text(&podmanExe)}, r.words(&podmanArgs), []string{"exec"},
		flagged("--user", l.user), flagged("--env", r.environment(&podmanEnv)...), flagged("--workdir", r.text(&podmanFolder)),
		[]string{"-i", name, l.shell, "-c"})...)
	return name
}

func readChroot(r *reader, l *login) string {
	folder := r.operand(r.text(&plainHost))
	l.program.Args = conn.Join(r.text(&chrootExe), folder, l.shell, "-c")
	return folder
}

func readKubectl(r *reader, l *login) string {
	pod := r.operand(cmp.Or(r.text(&kubectlPod), r.text(&plainHost)))
	args, env := []string{"kubectl"}, r.environment(&kubectlEnv)
	for i := range kubectlFlags {
		args = append(args, flagged(kubectlFlags[i].flag, r.text(&kubectlFlags[i].option))...)
	}
	if r.text(&kubectlVerify) != "" {
		args = append(args, fmt.Sprintf("--insecure-skip-tls-verify=%t", !r.bool(&kubectlVerify)))
	}
	kubeconfig := r.text(&kubectlConfig)
	if token, password := r.text(&kubectlToken), r.text(&kubectlPassword); token == "" && password == "" {
		args = slices.Concat(args, flagged("--kubeconfig", kubeconfig), flagged("--username", r.text(&kubectlUser)))
	} else {
		// The credentials go in a kubeconfig of their own, since arguments can be read by every user.
		credentials := map[string]string{"token": token, "username": r.text(&kubectlUser), "password": password}
		overlay, _ := json.Marshal(map[string]any{ // strings cannot fail
			"apiVersion": "v1", "kind": "Config", "users": []any{map[string]any{"name": "playc", "user": credentials}},
		})
		inherited, _ := r.Defaults.config.Env("KUBECONFIG")
		kubeconfig = cmp.Or(kubeconfig, inherited, r.Defaults.config.Path("~/.kube/config"))
		l.program.File = conn.NewSecret(string(overlay))
		args, env = append(args, "--user", "playc"), append(env, "KUBECONFIG=/dev/fd/3"+string(filepath.ListSeparator)+kubeconfig)
	}
	l.program.Env, l.program.Far = conn.Join(env...), true
	l.program.Args = conn.Join(slices.Concat(args, r.words(&kubectlArgs), []string{"exec", "-i", pod},
		flagged("-c", r.text(&kubectlContainer)), []string{"--", l.shell, "-c"})...)
	return pod
}
