package web

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// clientAddress returns the address that a request came from. Each proxy adds its caller to
// the end of X-Forwarded-For, so it reads that from the end, and stops at the first address
// that is not a trusted proxy's. The client may have made up those before it.
func (s *Site) clientAddress(r *http.Request) string {
	address, ok := parseAddress(r.RemoteAddr)
	if !ok {
		return "" // a Unix socket
	}
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		caller, ok := parseAddress(hop)
		if !ok || !s.trusts(address) {
			break
		}
		address = caller
	}
	return address.String()
}

func (s *Site) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(s.TrustedProxies, func(proxies netip.Prefix) bool { return proxies.Contains(address) })
}

// parseAddress takes an address with or without a port, as proxies differ.
func parseAddress(text string) (netip.Addr, bool) {
	text = strings.TrimSpace(text)
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone(""), address.IsValid()
}
