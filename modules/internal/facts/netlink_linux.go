package facts

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// routingSocket asks the kernel about addresses and routes. Nothing leaves the machine.
type routingSocket struct {
	fd     int
	buffer []byte
}

// readRouting collects what `ip address` and `ip route` would tell.
func readRouting() (routing, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return routing{}, err
	}
	defer func() { _ = unix.Close(fd) }()
	// With this the kernel filters by table, which matters on a router. Old kernels send every table.
	_ = unix.SetsockoptInt(fd, unix.SOL_NETLINK, unix.NETLINK_GET_STRICT_CHK, 1)
	s := routingSocket{fd, make([]byte, 32<<10)}

	var r routing
	r.addresses, err = s.addresses()
	// The reference takes the route to these public addresses for the default one.
	r.default4 = s.routeTo(unix.AF_INET, netip.MustParseAddr("8.8.8.8"))
	r.default6 = s.routeTo(unix.AF_INET6, netip.MustParseAddr("2404:6800:400a:800::1012"))
	r.local4, r.local6 = s.localRoutes(unix.AF_INET), s.localRoutes(unix.AF_INET6)
	return r, err
}

// ask sends one request and calls visit with each answer and its attributes.
func (s routingSocket) ask(kind, flags uint16, body []byte, visit func(header []byte, attributes map[uint16][]byte)) error {
	request := binary.NativeEndian.AppendUint32(nil, uint32(unix.NLMSG_HDRLEN+len(body)))
	request = binary.NativeEndian.AppendUint16(request, kind)
	request = binary.NativeEndian.AppendUint16(request, flags|unix.NLM_F_REQUEST)
	request = append(append(request, make([]byte, 8)...), body...)
	if err := unix.Sendto(s.fd, request, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return err
	}
	for {
		n, err := unix.Read(s.fd, s.buffer)
		if err == unix.EINTR {
			continue
		} else if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(s.buffer[:n])
		if err != nil {
			return err
		}
		for _, message := range messages {
			switch message.Header.Type {
			case unix.NLMSG_DONE:
				return nil
			case unix.NLMSG_ERROR:
				return syscall.Errno(-int32(binary.NativeEndian.Uint32(message.Data)))
			}
			list, err := syscall.ParseNetlinkRouteAttr(&message)
			if err != nil {
				return err
			}
			attributes := make(map[uint16][]byte, len(list))
			for _, attribute := range list {
				attributes[attribute.Attr.Type] = attribute.Value
			}
			visit(message.Data, attributes)
		}
		if flags&unix.NLM_F_DUMP == 0 {
			return nil
		}
	}
}

func ip(raw []byte) netip.Addr {
	addr, _ := netip.AddrFromSlice(raw)
	return addr
}

func (s routingSocket) addresses() ([]address, error) {
	var found []address
	err := s.ask(unix.RTM_GETADDR, unix.NLM_F_DUMP, make([]byte, unix.SizeofIfAddrmsg), func(header []byte, attributes map[uint16][]byte) {
		own := ip(attributes[unix.IFA_LOCAL])
		if !own.IsValid() {
			own = ip(attributes[unix.IFA_ADDRESS])
		}
		if !own.IsValid() {
			return
		}
		bits := int(header[1])
		if own.Is4() && own != ip(attributes[unix.IFA_ADDRESS]) {
			bits = 32 // The prefix belongs to the peer.
		}
		found = append(found, address{
			link:      int64(binary.NativeEndian.Uint32(header[4:])),
			prefix:    netip.PrefixFrom(own, bits),
			broadcast: ip(attributes[unix.IFA_BROADCAST]),
			label:     strings.TrimRight(string(attributes[unix.IFA_LABEL]), "\x00"),
			scope:     scopeName(header[3]),
			secondary: header[2]&unix.IFA_F_SECONDARY != 0,
		})
	})
	return found, err
}

func scopeName(scope byte) string {
	switch scope {
	case unix.RT_SCOPE_UNIVERSE:
		return "global"
	case unix.RT_SCOPE_SITE:
		return "site"
	case unix.RT_SCOPE_LINK:
		return "link"
	case unix.RT_SCOPE_HOST:
		return "host"
	}
	return strconv.Itoa(int(scope))
}

// routeTo returns the zero route if the target cannot be reached.
func (s routingSocket) routeTo(family byte, target netip.Addr) route {
	body := make([]byte, unix.SizeofRtMsg)
	body[0], body[1] = family, byte(target.BitLen())
	body = binary.NativeEndian.AppendUint16(body, uint16(unix.SizeofRtAttr+target.BitLen()/8))
	body = binary.NativeEndian.AppendUint16(body, unix.RTA_DST)
	var found route
	_ = s.ask(unix.RTM_GETROUTE, 0, append(body, target.AsSlice()...), func(header []byte, attributes map[uint16][]byte) {
		if link := attributes[unix.RTA_OIF]; len(link) == 4 && header[7] == unix.RTN_UNICAST {
			found = route{int64(binary.NativeEndian.Uint32(link)), ip(attributes[unix.RTA_PREFSRC]), ip(attributes[unix.RTA_GATEWAY])}
		}
	})
	return found
}

// localRoutes lists the addresses and ranges that the machine takes for its own.
func (s routingSocket) localRoutes(family byte) []netip.Prefix {
	body := make([]byte, unix.SizeofRtMsg)
	body[0], body[4] = family, unix.RT_TABLE_LOCAL
	var found []netip.Prefix
	_ = s.ask(unix.RTM_GETROUTE, unix.NLM_F_DUMP, body, func(header []byte, attributes map[uint16][]byte) {
		target := ip(attributes[unix.RTA_DST])
		if header[0] == family && header[4] == unix.RT_TABLE_LOCAL && header[7] == unix.RTN_LOCAL && target.IsValid() {
			found = append(found, netip.PrefixFrom(target, int(header[1])))
		}
	})
	return found
}
