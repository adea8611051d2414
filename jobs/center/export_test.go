package center

// CrowdAt lowers the admission's limits, so that a test reaches them quickly.
func (c *Center) CrowdAt(runs int) {
	c.admission.mu.Lock()
	defer c.admission.mu.Unlock()
	c.admission.crowded, c.admission.appShare = runs, runs/10
}

// RefusedCalls is the count behind the metric of that name.
func (c *Center) RefusedCalls() int64 { return c.refused.Load() }

// MaxSending is how many runs may be on their way to one Java worker.
const MaxSending = maxSending
