package dig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miekg/dns"
)

// The limits of dnspython.
const (
	attemptTime = 2 * time.Second
	lifetime    = 5 * time.Second
	longestLink = 16 // CNAMEs in a row
)

var errNoDomain = errors.New("The DNS query name does not exist")

type resolver struct {
	dns.ClientConfig
	port               int
	class              uint16
	tcp, retryServfail bool
}

func systemResolver() resolver {
	r := resolver{ClientConfig: dns.ClientConfig{Ndots: 1}, port: 53, class: dns.ClassINET}
	if config, err := dns.ClientConfigFromFile("/etc/resolv.conf"); err == nil {
		r.ClientConfig = *config
	}
	host, _ := os.Hostname()
	if _, domain, ok := strings.Cut(host, "."); ok && len(r.Search) == 0 {
		r.Search = []string{domain}
	}
	return r
}

// resolve returns the records of the first name on the search list that exists.
func (r resolver) resolve(ctx context.Context, domain string, kind uint16) ([]dns.RR, error) {
	ctx, cancel := context.WithTimeout(ctx, lifetime)
	defer cancel()
	for _, name := range r.NameList(domain) {
		question := new(dns.Msg).SetQuestion(name, kind).SetEdns0(4096, true)
		question.Question[0].Qclass = r.class
		reply, err := r.ask(ctx, question)
		if err != nil {
			return nil, err
		} else if reply.Rcode == dns.RcodeNameError {
			continue
		} else if records := answersTo(reply.Answer, name, kind); records != nil {
			return records, nil
		}
		return nil, fmt.Errorf("The DNS response does not contain an answer to the question: %s %s %s", name, dns.Class(r.class), dns.Type(kind))
	}
	return nil, fmt.Errorf("%w: %s", errNoDomain, dns.Fqdn(domain))
}

// ask goes round the servers until one knows. One that fails is dropped, and one that is silent is asked again.
func (r resolver) ask(ctx context.Context, question *dns.Msg) (*dns.Msg, error) {
	last := errors.New("there is none")
	for waiting := slices.Clone(r.Servers); len(waiting) > 0; waiting = waiting[1:] {
		reply, err := r.exchange(ctx, question, waiting[0], r.tcp)
		if err == nil && (reply.Rcode == dns.RcodeSuccess || reply.Rcode == dns.RcodeNameError) {
			return reply, nil
		}
		again := errors.Is(err, os.ErrDeadlineExceeded)
		if last = err; err == nil {
			again = reply.Rcode == dns.RcodeServerFailure && r.retryServfail
			last = fmt.Errorf("%s answered %s", waiting[0], dns.RcodeToString[reply.Rcode])
		}
		if again {
			waiting = append(waiting, waiting[0])
			select {
			case <-time.After(time.Second / 10):
			case <-ctx.Done():
				return nil, fmt.Errorf("The resolution lifetime expired: %w", last)
			}
		}
	}
	return nil, fmt.Errorf("All nameservers failed to answer the query %s: %w", question.Question[0].Name, last)
}

func (r resolver) exchange(ctx context.Context, question *dns.Msg, server string, tcp bool) (*dns.Msg, error) {
	client := dns.Client{Timeout: attemptTime}
	if tcp {
		client.Net = "tcp"
	}
	reply, _, err := client.ExchangeContext(ctx, question, net.JoinHostPort(server, strconv.Itoa(r.port)))
	if reply != nil && reply.Truncated && !tcp {
		return r.exchange(ctx, question, server, true)
	}
	return reply, err
}

// answersTo picks the records of one name and kind, following its CNAMEs.
func answersTo(section []dns.RR, name string, kind uint16) (records []dns.RR) {
	for range longestLink {
		next := ""
		for _, record := range section {
			if header := record.Header(); !strings.EqualFold(header.Name, name) {
				continue
			} else if header.Rrtype == kind {
				records = append(records, record)
			} else if alias, ok := record.(*dns.CNAME); ok {
				next = alias.Target
			}
		}
		if name = next; records != nil || next == "" {
			break
		}
	}
	return records
}
