package send

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheGreetingIsAFullNameOrAnAddress(t *testing.T) {
	for _, c := range []struct{ hostname, local, want string }{
		{"jobs-1.example.com", "10.0.0.7", "jobs-1.example.com"},
		{"3f9a61c2d0e4", "10.0.0.7", "[10.0.0.7]"},
		{"my_host.lan", "::ffff:10.0.0.7", "[10.0.0.7]"},
		{"10.0.0.7", "10.0.0.7", "[10.0.0.7]"},
		{"", "fe80::1%eth0", "[IPv6:fe80::1]"},
	} {
		assert.Equal(t, c.want, greetingName(c.hostname, netip.MustParseAddr(c.local)))
	}
}
