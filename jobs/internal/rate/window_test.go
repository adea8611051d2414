package rate_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/punctual/punctual/internal/seeded"
	"github.com/punctual/punctual/jobs/internal/rate"
	"github.com/punctual/punctual/jobs/model"
)

var origin = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

// A plainList has every start, the oldest first.
type plainList []time.Time

func (l plainList) room(r model.Rate, now time.Time) int {
	room := r.Starts
	for i := len(l) - 1; i >= 0 && now.Sub(l[i]) < r.Per; i-- {
		room--
	}
	return room
}

// A window is exact for as long as it need join no groups. After that it may give less
// room than the list, but never more.
func TestAWindowFollowsAPlainList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := model.Rate{Starts: rapid.SampledFrom([]int{1, 3, 64, 100, 300}).Draw(t, "starts"), Per: time.Second}
		now, text, list := origin, "", plainList{}
		for range 120 {
			now = now.Add(rapid.SampledFrom([]time.Duration{1, 1, 1, 3, 7, 0, 50, 1000}).Draw(t, "gap") * time.Millisecond)
			w := rate.Open(limit, text, now)
			room := w.Room(now)
			if limit.Starts <= 64 {
				require.Equal(t, list.room(limit, now), room)
			}
			require.LessOrEqual(t, room, list.room(limit, now))
			require.Equal(t, room == 0, w.OpensAt().After(now))
			if room == 0 {
				require.Zero(t, w.Room(w.OpensAt().Add(-1)))
				require.Positive(t, w.Room(w.OpensAt()))
			}
			for range min(room, rapid.IntRange(1, 3).Draw(t, "wanted")) {
				w.Start(now)
				list = append(list, now)
			}
			text = w.Text(now)
			require.LessOrEqual(t, len(strings.Fields(text)), 64)
			require.Equal(t, list[len(list)-1].Add(limit.Per), w.EmptyAt())
		}
	})
}

func TestARateThatIsEditedCountsEveryStartInItsWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now, text, list := origin, "", plainList{}
		for range 60 {
			limit := model.Rate{Starts: rapid.IntRange(1, 8).Draw(t, "starts"), Per: time.Second}
			now = now.Add(rapid.SampledFrom([]time.Duration{0, 1, 100, 400}).Draw(t, "gap") * time.Millisecond)
			w := rate.Open(limit, text, now)
			room := w.Room(now)
			require.Equal(t, max(list.room(limit, now), 0), room)
			require.Equal(t, room == 0, w.OpensAt().After(now))
			if room == 0 {
				require.Zero(t, w.Room(w.OpensAt().Add(-1)))
				require.Positive(t, w.Room(w.OpensAt()))
			}
			for range rapid.IntRange(0, room).Draw(t, "wanted") {
				w.Start(now)
				list = append(list, now)
			}
			text = w.Text(now)
		}
	})
}

// The starts of the first window are spread evenly, so that the groups never line up.
func TestJoiningGroupsCostsLittleOfTheRate(t *testing.T) {
	const windows, claimsPerWindow = 10, 500
	for _, starts := range []int{500, 5000} {
		limit := model.Rate{Starts: starts, Per: time.Second}
		text, list := "", plainList{}
		for claim := range windows * claimsPerWindow {
			now := origin.Add(time.Duration(claim) * limit.Per / claimsPerWindow)
			w := rate.Open(limit, text, now)
			room := w.Room(now)
			require.LessOrEqual(t, room, list.room(limit, now))
			if claim < claimsPerWindow {
				room = starts / claimsPerWindow
			}
			for range room {
				w.Start(now)
				list = append(list, now)
			}
			text = w.Text(now)
		}
		assert.GreaterOrEqual(t, len(list), windows*starts*97/100, limit)
		assert.Less(t, len(text), 1000, limit)
	}
}

func TestCorrectionsOfAStart(t *testing.T) {
	limit := model.Rate{Starts: 1, Per: time.Minute}
	began := origin.Add(time.Second)
	w := rate.Open(limit, "", origin)
	w.Start(origin)
	w.Delay(origin, began)
	assert.Equal(t, began.Add(time.Minute), w.OpensAt(), "it counts from when the handler began")
	assert.Equal(t, 1, rate.Open(model.Rate{Starts: 2, Per: time.Minute}, w.Text(began), began).Room(began), "another rate knows of it")

	earlier := origin.Add(-24 * time.Hour)
	assert.Equal(t, earlier.Add(time.Minute), rate.Open(limit, w.Text(began), earlier).OpensAt(), "the clock was a day ahead")

	w.Undo(began)
	assert.Equal(t, 1, w.Room(began))
}

func TestNoRateAllowsAllAndKeepsNothing(t *testing.T) {
	w := rate.Open(model.Rate{}, "", origin)
	w.Start(origin)
	assert.Equal(t, math.MaxInt, w.Room(origin))
	assert.Empty(t, w.Text(origin))
}
