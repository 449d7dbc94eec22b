package docker

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"playc/ir/value"
	"playc/modules/internal/extended/docker/container"
	"playc/modules/module"
)

// These pin where playc departs from the reference on purpose, and what no engine here can show.

// call runs a module against a stand-in for an engine that has one container, and counts the requests that would change something.
func call(t *testing.T, spec *module.Spec, args ...any) (result *value.Dict, changes int32) {
	t.Helper()
	const web = `{"Id": "db3f1c0000000000", "Names": ["/web"], "Image": "tiny", "Config": {"Image": "tiny"}}`
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := strings.TrimPrefix(r.URL.Path, "/v1.50"); {
		case path == "/version":
			_, _ = io.WriteString(w, `{"ApiVersion": "1.50"}`)
		case path == "/containers/json":
			_, _ = io.WriteString(w, "["+web+"]")
		case path == "/containers/db3f1c0000000000/json", path == "/containers/web/json":
			_, _ = io.WriteString(w, web)
		case path == "/volumes/data" && r.Method == http.MethodGet:
			_, _ = io.WriteString(w, `{"Name": "data", "Driver": "local", "Options": {"size": "100"}}`)
		case path == "/networks":
			_, _ = io.WriteString(w, `[{"Name": "net", "Id": "1"}]`)
		case r.Method == http.MethodGet:
			http.NotFound(w, r)
		case path != "/auth":
			count.Add(1)
		}
	}))
	defer server.Close()
	request := &module.Request{Args: module.Add(module.Fields("docker_host", server.URL), args...), Env: []string{"no_proxy=*", "HOME=" + t.TempDir(), "DOCKER_CONFIG="}}
	_, request.Check = request.Args.Delete("check_mode")
	result = module.Run(t.Context(), spec, request, nil)
	return result, count.Load()
}

func TestAShortNameIsNotTakenForAnID(t *testing.T) {
	for name, want := range map[string]int32{"db": 0, "": 0, "db3f1c": 1, "web": 1} {
		if result, changes := call(t, &container.Spec, "name", name, "state", "absent"); changes != want || result.Has("failed") {
			t.Errorf("%q: %d changes, want %d: %s", name, changes, want, value.Repr(result))
		}
	}
}

func TestAMistakeLeavesTheOldContainer(t *testing.T) {
	networks := []*value.Dict{module.Fields("name", "net", "driver_opts", module.Fields("a", 1))}
	result, changes := call(t, &container.Spec, "name", "web", "recreate", true, "networks", networks)
	if changes != 0 || !strings.Contains(value.Text(result.At("msg")), "driver_opts") {
		t.Errorf("%d changes: %s", changes, value.Repr(result))
	}
}

func TestCheckModeCountsAChangeOfLimits(t *testing.T) {
	result, changes := call(t, &container.Spec, "name", "web", "state", "stopped", "memory", "100M", "check_mode", true)
	if changes != 0 || result.At("changed") != value.True {
		t.Errorf("%d changes: %s", changes, value.Repr(result))
	}
}

func TestWhatWasNotComparedIsHandedOver(t *testing.T) {
	for _, args := range [][]any{
		{"networks", []*value.Dict{module.Fields("name", "net", "gw_priority", 1)}},
		{"mounts", []*value.Dict{module.Fields("target", "/a", "type", "image")}},
		{"docker_host", "ssh://nowhere.invalid"},
	} {
		if result, changes := call(t, &container.Spec, append(args, "name", "web")...); changes != 0 || !result.Has(module.HandOver) {
			t.Errorf("%s: %d changes: %s", args[0], changes, value.Repr(result))
		}
	}
}

func TestLoginGuardsItsFile(t *testing.T) {
	login := func(content string) (*value.Dict, string, os.FileMode) {
		name := filepath.Join(t.TempDir(), "config.json")
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil || os.Chmod(name, 0o644) != nil {
			t.Fatal("cannot write", name, err)
		}
		result, _ := call(t, &loginSpec, "registry", "localhost", "username", "kim", "password", "secret", "config_path", name)
		text, _ := os.ReadFile(name)
		info, _ := os.Stat(name)
		return result, string(text), info.Mode()
	}
	if result, text, mode := login("{}"); mode != 0o600 || !strings.Contains(text, "a2ltOnNlY3JldA==") {
		t.Errorf("a readable file became %v %q: %s", mode, text, value.Repr(result))
	}
	if result, text, _ := login(`{"auths": {},}`); !result.Has("failed") || text != `{"auths": {},}` {
		t.Errorf("a broken file became %q: %s", text, value.Repr(result))
	}
}

func TestOwnContainer(t *testing.T) {
	id := strings.Repeat("a", 64)
	for _, c := range [][4]string{
		{"/docker/" + id + "\n", "", id, "docker"},
		{"/\n", "1 2 0:1 /var/lib/docker/containers/" + id + "/hostname /etc/hostname rw\n", id, "docker"},
		{"", "1 2 0:1 /containers/" + id + "/userdata/hostname /etc/hostname rw\n", id, "podman"},
		{"/\n", "1 2 0:1 /srv/hostname /etc/hostname rw\n", "", ""},
	} {
		if got, maker := ownContainer(c[0], c[1]); got != c[2] || maker != c[3] {
			t.Errorf("%q: %q of %q", c[:2], got, maker)
		}
	}
}

func TestAVolumeOutlivesOptionsThatTheEngineWouldRefuse(t *testing.T) {
	for size, want := range map[any]int32{100: 0, "100": 0, "200": 2} {
		result, changes := call(t, &volumeSpec, "name", "data", "recreate", "options-changed", "driver_options", module.Fields("size", size))
		if changes != want || result.Has("failed") != (size == 100) {
			t.Errorf("%#v: %d changes, want %d: %s", size, changes, want, value.Repr(result))
		}
	}
}
