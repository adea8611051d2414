package center

// CrowdAt lowers the backlog's limits, so that a test reaches them quickly.
func (c *Center) CrowdAt(runs int) {
	c.backlog.mu.Lock()
	defer c.backlog.mu.Unlock()
	c.backlog.crowded, c.backlog.appShare = runs, runs/10
}

// MaxSending is how many runs may be on their way to one Java worker.
const MaxSending = maxSending
