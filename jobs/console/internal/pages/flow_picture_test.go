package pages

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/jobs/console/internal/ops"
)

func TestAFlowIsDrawnFromLeftToRightWithNoBoxOnAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps, cyclic := make([]ops.Step, rapid.IntRange(2, 12).Draw(t, "steps")), rapid.Bool().Draw(t, "cyclic")
		for i := range steps {
			steps[i].Job = fmt.Sprint(i)
			for _, child := range rapid.SliceOfNDistinct(rapid.IntRange(0, 12), 0, 4, rapid.ID).Draw(t, "children") {
				if cyclic || child > i {
					steps[i].Children = append(steps[i].Children, fmt.Sprint(child))
				}
			}
		}
		p := drawFlow(ops.Steps{List: rapid.Permutation(steps).Draw(t, "order")}, "", false)
		require.Len(t, p.Boxes, len(steps))
		for _, a := range p.Boxes {
			require.True(t, a.X+boxWidth < p.Width && a.Y+boxHeight < p.Height)
			for _, b := range p.Boxes {
				require.True(t, a == b || a.X != b.X || max(a.Y-b.Y, b.Y-a.Y) > boxHeight, "%s is on %s", a.Job, b.Job)
				if !cyclic && a.X >= b.X {
					require.NotContains(t, a.Children, b.Job)
				}
			}
		}
	})
}
