package model

// Calendar names times at which triggers do not fire. Each trigger reads it in
// its own zone. An excluded time is left out, not moved, and gets no record;
// only a fixed delay waits until the exclusion is over.
type Calendar struct {
	Name      string   `json:"name,omitempty"`
	Dates     []string `json:"dates,omitempty"`     // "2027-03-26", or "12-25" for every year
	Weekdays  []string `json:"weekdays,omitempty"`  // "saturday" or "sat"
	MonthDays []int    `json:"monthDays,omitempty"` // 1 to 31
	Hours     []string `json:"hours,omitempty"`     // "22:00-06:00": every day, from the first time until before the second
	Cron      []string `json:"cron,omitempty"`      // as for cron.Exclude
}
