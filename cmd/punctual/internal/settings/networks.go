package settings

import (
	"fmt"
	"net/netip"
	"strings"
)

// Networks is a flag for IP addresses and networks, repeated or with commas between.
type Networks []netip.Prefix

// Type implements pflag.Value.
func (*Networks) Type() string { return "networks" }

func (n *Networks) String() string { return strings.Trim(fmt.Sprint(*n), "[]") }

// Set implements pflag.Value.
func (n *Networks) Set(list string) error {
	for text := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		network, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return fmt.Errorf("%.60q is neither an IP address nor a network such as 10.0.0.0/8", text)
		}
		*n = append(*n, network)
	}
	return nil
}
