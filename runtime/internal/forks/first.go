package forks

// First reports whether every turn that joined before this one has ended.
func (p *Place[T]) First() bool {
	p.line.mu.Lock()
	defer p.line.mu.Unlock()
	return p.line.places[0] == p
}
