package agent

// lead is a call that probes wait for.
type lead struct {
	ended     chan struct{}
	succeeded bool
}

// receive starts a call, or holds a probe until the call that it follows has ended.
func (s *server) receive(f frame) error {
	v, err := decodeEnvelope(f.payload)
	if err != nil {
		return ProtocolError(err.Error())
	}
	ended, l := func(frame) {}, s.lead
	switch {
	case v.leads:
		l = &lead{ended: make(chan struct{})}
		s.lead, ended = l, func(reply frame) {
			l.succeeded = reply.kind == kindResult && wentAsSupposed(reply)
			close(l.ended)
		}
	case v.follows && (l == nil || v.acts()):
		return ProtocolError("a call that follows none")
	case v.follows:
		go func() {
			if <-l.ended; !l.succeeded || s.start(f.tag, v, ended) != nil {
				s.out.post(frame{kind: kindResult, tag: f.tag})
			}
		}()
		return nil
	}
	return s.start(f.tag, v, ended)
}

// wentAsSupposed reports whether a call has succeeded and set no facts, on which a guard after it might rest.
func wentAsSupposed(reply frame) bool {
	result := success(reply)
	return result != nil && !result.Has("ansible_facts")
}
