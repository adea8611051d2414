// Package seeded makes property tests repeatable. Import it for its effect, and
// pass -rapid.seed=0 to try other cases.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

func init() { _ = flag.Set("rapid.seed", "1") }
