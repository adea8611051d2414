package center

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/punctual/punctual/jobs"
)

const routedJobs = 100_000 // the router forgets the usage of the least recent job beyond this many

// router chooses among an app's workers, by a job's routing. Its turns and counts are
// kept for each job, and are not shared with other centers.
type router struct {
	mu     sync.Mutex
	usages *lru.Cache[int32, *usage]
}

// usage is how one job has used its workers so far.
type usage struct {
	turn    int
	routing jobs.Routing
	scores  map[string]int // by address: how often or how lately it was used; the lowest goes next
}

func newRouter() *router {
	usages, _ := lru.New[int32, *usage](routedJobs) // the size is valid
	return &router{usages: usages}
}

// pick chooses one of workers, which must be sorted and not empty. Failover and
// busyover ask each worker in turn, and give nil if none says yes.
func (r *router) pick(ctx context.Context, routing jobs.Routing, jobID int32, workers []*worker) *worker {
	switch routing {
	case jobs.RouteFirst:
		return workers[0]
	case jobs.RouteLast:
		return workers[len(workers)-1]
	case jobs.RouteRandom:
		return workers[rand.IntN(len(workers))]
	case jobs.RouteConsistentHash:
		return nextOnRing(workers, ringHash(strconv.Itoa(int(jobID))))
	case jobs.RouteFailover:
		return first(workers, func(w *worker) bool { return w.probe(ctx) })
	case jobs.RouteBusyover:
		return first(workers, func(w *worker) bool { return w.idle(ctx, jobID) == nil })
	default:
		return r.pickByUsage(routing, jobID, workers)
	}
}

func first(workers []*worker, fits func(*worker) bool) *worker {
	if i := slices.IndexFunc(workers, fits); i >= 0 {
		return workers[i]
	}
	return nil
}

func (r *router) pickByUsage(routing jobs.Routing, jobID int32, workers []*worker) *worker {
	r.mu.Lock()
	defer r.mu.Unlock()
	u, _ := r.usages.Get(jobID)
	if u == nil || u.routing != routing {
		u = &usage{routing: routing, turn: int(jobID % maxAppWorkers)} // jobs start at different workers
		r.usages.Add(jobID, u)
	}
	u.turn = (u.turn + 1) % (1 << 30)
	offset := u.turn % len(workers)
	if routing != jobs.RouteLeastFrequently && routing != jobs.RouteLeastRecently {
		return workers[offset]
	}

	// A new worker starts with the lowest score of the others. From zero, it would get
	// every run until it had caught up.
	var known []int
	for _, w := range workers {
		if score, ok := u.scores[w.client.Address]; ok {
			known = append(known, score)
		}
	}
	least, most := 0, 0
	if len(known) > 0 {
		least, most = slices.Min(known), slices.Max(known)
	}
	scores := make(map[string]int, len(workers))
	for _, w := range workers {
		scores[w.client.Address] = max(u.scores[w.client.Address]-least, 0)
	}
	chosen := slices.MinFunc(slices.Concat(workers[offset:], workers[:offset]), func(a, b *worker) int {
		return cmp.Compare(scores[a.client.Address], scores[b.client.Address])
	})
	if u.scores = scores; routing == jobs.RouteLeastRecently {
		scores[chosen.client.Address] = most - least
	}
	scores[chosen.client.Address]++
	return chosen
}

// ringHash and ringPoints lay out the ring for consistent hashing as xxl-job does. MD5
// is used only to spread the points, not for security.
func ringHash(key string) uint32 {
	sum := md5.Sum([]byte(key))
	return binary.LittleEndian.Uint32(sum[:])
}

func ringPoints(address string) []uint32 {
	points := make([]uint32, 100)
	for i := range points {
		points[i] = ringHash(fmt.Sprintf("SHARD-%s-NODE-%d", address, i))
	}
	slices.Sort(points)
	return points
}

func nextOnRing(workers []*worker, hash uint32) *worker {
	distance := func(w *worker) uint32 {
		points := w.ring()
		i, _ := slices.BinarySearch(points, hash)
		return points[i%len(points)] - hash // wraps round, as the ring does
	}
	return slices.MinFunc(workers, func(a, b *worker) int { return cmp.Compare(distance(a), distance(b)) })
}
