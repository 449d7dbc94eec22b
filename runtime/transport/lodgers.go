package transport

import (
	"context"
	"sync"
	"time"

	"playc/modules/agent"
	"playc/modules/module"
)

// lodgers are the agents that may keep an idle child for an unprivileged user. Each ends that child before a task
// of its own could notice it. This does the same for a task that comes through another login to the same address.
type lodgers struct {
	mu        sync.Mutex
	byAddress map[string]map[*agent.Client]struct{}
}

func (l *lodgers) note(t Target, client *agent.Client) {
	if plan := t.plan(); plan == nil || plan.User == "root" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byAddress[t.machine()] == nil {
		l.byAddress[t.machine()] = map[*agent.Client]struct{}{}
	}
	l.byAddress[t.machine()][client] = struct{}{}
}

// dismiss has the other agents at t's address end their idle children, as any task without become makes them do.
func (l *lodgers) dismiss(ctx context.Context, t Target, own *agent.Client) {
	var others []*agent.Client
	l.mu.Lock()
	for client := range l.byAddress[t.machine()] {
		if client != own {
			others = append(others, client)
			delete(l.byAddress[t.machine()], client)
		}
	}
	l.mu.Unlock()
	for _, client := range others {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		_, _ = client.Call(ctx, agent.Call{Request: &module.Request{Module: "ansible.builtin.ping"}}) // an agent that is gone keeps no child
		cancel()
	}
}
