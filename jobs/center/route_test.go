package center_test

import (
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs"
)

// route fires a job n times and returns the initial of each run's worker.
func (r *rig) route(name string, n int) (initials string) {
	for range n {
		initials += r.run(r.fire(name)).Worker[len("http://"):][:1]
	}
	return initials
}

func withThreeWorkers(t *testing.T, routing jobs.Routing, test func(r *rig, a *javaWorker)) {
	withRig(t, func(r *rig) {
		r.startJava("c:1")
		a := r.startJava("a:1")
		r.startJava("b:1")
		r.put(jobs.Job{Routing: routing, Overlap: jobs.AllowOverlap})
		test(r, a)
	})
}

func TestRouteFirstAndLast(t *testing.T) {
	t.Parallel()
	withThreeWorkers(t, jobs.RouteFirst, func(r *rig, _ *javaWorker) { assert.Equal(r, "aaa", r.route("job", 3)) })
	withThreeWorkers(t, jobs.RouteLast, func(r *rig, _ *javaWorker) { assert.Equal(r, "ccc", r.route("job", 3)) })
}

func TestRoutesThatTakeTurns(t *testing.T) {
	t.Parallel()
	for _, routing := range []jobs.Routing{"", jobs.RouteRound, jobs.RouteLeastFrequently, jobs.RouteLeastRecently} {
		withThreeWorkers(t, routing, func(r *rig, _ *javaWorker) {
			turns := r.route("job", 9)
			assert.ElementsMatch(r, []byte("aaabbbccc"), []byte(turns), routing)
			if routing != jobs.RouteLeastFrequently {
				assert.Equal(r, strings.Repeat(turns[:3], 3), turns, routing)
			}
			r.startJava("d:1")
			assert.ElementsMatch(r, []byte("aabbccdd"), []byte(r.route("job", 8)), "%s: a newcomer gets only its share", routing)
		})
	}
}

func TestRouteRandom(t *testing.T) {
	t.Parallel()
	withThreeWorkers(t, jobs.RouteRandom, func(r *rig, _ *javaWorker) {
		turns := r.route("job", 60)
		assert.Subset(r, []byte(turns), []byte("abc"))
		assert.NotEqual(r, strings.Repeat(turns[:3], 20), turns)
	})
}

func TestRouteConsistentHashFollowsTheRing(t *testing.T) {
	t.Parallel()
	hash := func(key string) uint32 { sum := md5.Sum([]byte(key)); return binary.LittleEndian.Uint32(sum[:]) }
	ring := map[uint32]string{}
	for _, initial := range []string{"a", "b", "c"} {
		for i := range 100 {
			ring[hash(fmt.Sprintf("SHARD-http://%s:1/-NODE-%d", initial, i))] = initial
		}
	}
	points := slices.Sorted(maps.Keys(ring))
	withThreeWorkers(t, "", func(r *rig, _ *javaWorker) {
		for i := range 20 {
			name := fmt.Sprint(i)
			r.put(jobs.Job{Name: name, Routing: jobs.RouteConsistentHash, Overlap: jobs.AllowOverlap})
			job, err := r.scheduler.Get(r.ctx, name)
			assert.NoError(r, err)
			at, _ := slices.BinarySearch(points, hash(fmt.Sprint(job.ID)))
			assert.Equal(r, strings.Repeat(ring[points[at%len(points)]], 2), r.route(name, 2))
		}
	})
}

func TestRouteFailoverAsksFirst(t *testing.T) {
	t.Parallel()
	withThreeWorkers(t, jobs.RouteFailover, func(r *rig, a *javaWorker) {
		assert.Equal(r, "aa", r.route("job", 2))
		a.on("beat", refuse("not well"))
		assert.Equal(r, "bb", r.route("job", 2))
		a.on("beat", nil)
		r.pass(3 * time.Second)
		assert.Equal(r, "a", r.route("job", 1))
	})
}

func TestRouteBusyover(t *testing.T) {
	t.Parallel()
	withThreeWorkers(t, jobs.RouteBusyover, func(r *rig, _ *javaWorker) {
		assert.Equal(r, "abc", r.route("job", 3))
		r.requireRun(r.fire("job"), jobs.Failed, "is free")
	})
}
