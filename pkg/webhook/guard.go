// Package webhook owns where a webhook may be sent. query-api checks a target as it
// is set, and the consumer again as it connects.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

// MaxURLBytes bounds a target.
const MaxURLBytes = 2048

// Why a target is refused. Each reads as the rest of a sentence about it.
var (
	ErrNotPublic = errors.New("is not a public address; the operator can allow it in WEBHOOK_TARGET_ALLOWLIST")
	errBadURL    = errors.New("must be an http or https URL of at most 2048 bytes, with no user name or password")
)

// Guard keeps tenants from reaching the server's own network through a webhook.
type Guard struct {
	Allowed []config.AllowedTarget
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    config.Dialer
}

// NewGuard returns a guard on the real network.
func NewGuard(allowed []config.AllowedTarget) Guard {
	return Guard{Allowed: allowed, Resolve: net.DefaultResolver.LookupNetIP, Dial: new(net.Dialer).DialContext}
}

// localName also matches a name that ends in a number, such as 2130706433 or
// 0x7f.1, which some resolvers take for an address.
var localName = regexp.MustCompile(`(^|\.)(localhost|\d+|0x[0-9a-f]*)$`)

// Check refuses what a URL itself gives away. What a name resolves to can
// change, so that is judged for each connection.
func (g Guard) Check(target string) error {
	u, err := url.Parse(target)
	if err != nil || len(target) > MaxURLBytes || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return errBadURL
	}
	host, port := plainHost(u.Hostname()), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return errBadURL
	}
	if addr, err := netip.ParseAddr(host); g.allows(host, port) || err == nil && isPublic(addr) || err != nil && !localName.MatchString(host) {
		return nil
	}
	return ErrNotPublic
}

func plainHost(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func (g Guard) allows(host, port string) bool {
	return slices.ContainsFunc(g.Allowed, func(t config.AllowedTarget) bool { return t.Host == host && (t.Port == "" || t.Port == port) })
}

// Connect dials the very addresses that it has checked, so that a second
// lookup cannot give another answer. Redirects come through here too.
func (g Guard) Connect(ctx context.Context, network, address string, timeout time.Duration) (conn net.Conn, err error) {
	// net/http lets a dial outlive its request.
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	literal, err := netip.ParseAddr(host)
	addrs := []netip.Addr{literal}
	if err != nil {
		addrs, err = g.Resolve(ctx, "ip", host)
		if err != nil {
			return nil, err
		}
	}
	for _, addr := range addrs {
		if !isPublic(addr) && !g.allows(plainHost(host), port) && !g.allows(addr.Unmap().String(), port) {
			return nil, ErrNotPublic
		}
	}
	err = &net.DNSError{Name: host, IsNotFound: true}
	for i, addr := range addrs {
		// An address that stays silent leaves time for the next.
		try, cancel := context.WithTimeout(ctx, timeout/time.Duration(min(len(addrs)-i, 2)))
		conn, err = g.Dial(try, network, net.JoinHostPort(addr.Unmap().String(), port))
		cancel()
		if err == nil {
			break
		}
	}
	return conn, err
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// reserved is what IANA's special-purpose registries add to the ranges that netip knows.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("168.63.129.16/32"), // not IANA's: Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"),
		netip.MustParsePrefix("192.88.99.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"),
		netip.MustParsePrefix("203.0.113.0/24"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"), // has Teredo
		netip.MustParsePrefix("2001:db8::/32"),
		netip.MustParsePrefix("2002::/16"), // 6to4
		netip.MustParsePrefix("3fff::/20"),
	}
)

func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap()
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	// No prefix contains an address that has a zone.
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && (addr.Is4() || globalIPv6.Contains(addr)) &&
		!slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(addr) })
}
