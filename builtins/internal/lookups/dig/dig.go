// Package dig is the lookup that asks name servers.
package dig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/miekg/dns"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/vm"
)

// Params are the lookup's options. A term such as qtype=MX sets one too.
const Params = "qtype='A', flat=1, retry_servfail=false, fail_on_error=false, real_empty=false, class='IN', tcp=false, port=53"

// Lookup gives the records of each term that is a domain.
func Lookup(env vm.Env, terms define.Rest, o define.Options) ([]value.Value, error) {
	texts, err := define.Strings(terms)
	if err != nil {
		return nil, err
	}
	ctx, r := env.Controller().Context(), systemResolver()
	var domains, servers []string
	for _, term := range texts {
		if list, ok := strings.CutPrefix(term, "@"); ok {
			servers = append(servers, strings.Split(list, ",")...)
		} else if name, text, ok := strings.Cut(term, "="); ok {
			if o.Has(name) && name != "port" {
				o = o.With(value.NewDict(1).Set(name, value.String(text)))
			}
		} else if domain, kind, ok := strings.Cut(term, "/"); ok && !strings.Contains(kind, "/") {
			domains, o = append(domains, domain), o.With(value.NewDict(1).Set("qtype", value.String(kind)))
		} else {
			domains = append(domains, term)
		}
	}
	if servers != nil {
		if r.Servers, err = r.addressesOf(ctx, servers); err != nil {
			return nil, fmt.Errorf("dns lookup NS: %w", err)
		}
	}
	r.port, r.tcp, r.retryServfail = cmp.Or(o.Int("port"), r.port), o.Bool("tcp"), o.Bool("retry_servfail")
	kind := dns.StringToType[strings.ToUpper(o.Text("qtype"))]
	if r.class = dns.StringToClass[strings.ToUpper(o.Text("class"))]; r.class == 0 {
		return nil, fmt.Errorf("dns lookup illegal CLASS: %s", o.Text("class"))
	} else if len(layoutOf(kind)) == 0 {
		return nil, fmt.Errorf("playc does not support the qtype %s", o.Text("qtype"))
	} else if kind == dns.TypePTR {
		domains = reversed(domains)
	}
	found := []value.Value{}
	for _, domain := range domains {
		if _, ok := dns.IsDomainName(domain); !ok {
			return nil, fmt.Errorf("'%s' is not a domain's name", domain)
		}
		records, err := r.resolve(ctx, domain, kind)
		switch {
		case err == nil:
			found = append(found, results(records, o.Int("flat") != 0)...)
		case o.Bool("fail_on_error") || ctx.Err() != nil:
			return nil, fmt.Errorf("Lookup failed: %w", err)
		case o.Bool("real_empty") || len(domains) > 1:
		case errors.Is(err, errNoDomain):
			found = append(found, value.String("NXDOMAIN"))
		default:
			found = append(found, value.String(""))
		}
	}
	return found, o.Err()
}

func (r resolver) addressesOf(ctx context.Context, servers []string) (addresses []string, _ error) {
	for _, server := range servers {
		if _, err := netip.ParseAddr(server); err != nil {
			records, err := r.resolve(ctx, server, dns.TypeA)
			if err != nil {
				return nil, err
			}
			server, _ = describe(records[0])
		}
		addresses = append(addresses, server)
	}
	return addresses, nil
}

// reversed gives the names under which addresses are looked up. What is no address is passed over.
func reversed(addresses []string) (names []string) {
	for _, address := range addresses {
		if name, err := dns.ReverseAddr(address); err == nil {
			names = append(names, name)
		}
	}
	return names
}

func results(records []dns.RR, flat bool) (found []value.Value) {
	ttl := records[0].Header().Ttl
	for _, record := range records {
		ttl = min(ttl, record.Header().Ttl)
	}
	for _, record := range dns.Dedup(records, nil) {
		text, fields := describe(record)
		switch header := record.Header(); {
		case !flat:
			found = append(found, fields.Set("owner", value.String(header.Name)).Set("type", value.String(dns.Type(header.Rrtype).String())).
				Set("ttl", value.Int(ttl)).Set("class", value.String(dns.ClassToString[header.Class])))
		case header.Rrtype == dns.TypeTXT:
			found = append(found, value.String(text[1:len(text)-1]))
		default:
			found = append(found, value.String(text))
		}
	}
	return found
}
