package sshconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"playc/runtime/transport/internal/sshconf"
)

const maxJumps = 10

// jump returns the connection to the last of the hops, through those before it.
func (d *Dialer) jump(ctx context.Context, s *Settings, file string, hops []string, depth int) (*client, error) {
	if depth > maxJumps {
		return nil, errors.New("the ProxyJump settings form a loop")
	}
	// The depth is part of the key so that a loop ends, instead of waiting for itself.
	key := fmt.Sprint(file, hops, depth)
	d.mu.Lock()
	j := d.jumps[key]
	if j == nil || j.failed() {
		own, cancel := context.WithCancel(context.Background())
		j = &jumpHost{done: make(chan struct{}), cancel: cancel}
		if d.jumps == nil {
			d.jumps = map[string]*jumpHost{}
		}
		d.jumps[key] = j
		go func() {
			defer close(j.done)
			if j.client, j.err = d.dialJump(own, &Settings{Timeout: s.Timeout}, file, hops, depth); j.err == nil {
				context.AfterFunc(own, j.client.Close)
			}
		}()
	}
	d.mu.Unlock()
	select {
	case <-j.done:
		return j.client, j.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// dialJump follows ssh: of the command line, only -F applies to a jump host.
func (d *Dialer) dialJump(ctx context.Context, s *Settings, file string, hops []string, depth int) (*client, error) {
	last := hops[len(hops)-1]
	hop, err := url.Parse("ssh://" + strings.TrimPrefix(last, "ssh://"))
	if err != nil {
		return nil, sshconf.Unsupported("the jump host " + strconv.Quote(last) + " is not understood")
	}
	var args []string
	for _, flag := range [][]string{{"-F", file}, {"-l", hop.User.Username()}, {"-p", hop.Port()}} {
		if flag[1] != "" {
			args = append(args, flag...)
		}
	}
	config, err := d.local().Resolve(ctx, args, hop.Hostname())
	if err != nil {
		return nil, err
	}
	s.Executable = "ssh"
	if why := d.whyOpenSSH(s, config); why != "" {
		return nil, why
	}
	c, err := d.connect(ctx, s, config, slices.Clip(hops[:len(hops)-1]), depth+1)
	if err != nil {
		return nil, fmt.Errorf("jump host %s: %w", cmp.Or(hop.Host, last), err)
	}
	return c, nil
}
